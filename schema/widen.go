package schema

import "github.com/gamay-db/gamay/schema/internal/document"

// WithDimension returns s with one more dimension, of which only the name and the type are read. If s has a
// columnOrder, the new column comes last in it.
func (s *Schema) WithDimension(c Column) (*Schema, error) {
	root, err := document.Parse(s.json)
	if err != nil {
		return nil, err
	}
	spec := root.Get(dimension.listKey).Append()
	spec.EnsureObject()
	spec.Get("name").SetText(c.Name)
	spec.Get("dataType").SetText(c.Type.Elem().String())
	spec.Get("singleValueField").SetBool(!c.Type.IsList())
	if order := root.Get("columnOrder"); order.Exists() {
		for _, unlisted := range s.fields[len(order.Items()):] {
			order.Append().SetText(unlisted.Name)
		}
		order.Append().SetText(c.Name)
	}
	return ParseSchema(root.JSON(nil))
}
