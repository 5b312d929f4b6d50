package schema

import "github.com/gamay-db/gamay/internal/schema/internal/document"

// WithDimensions returns s with more dimensions, of which only the names and the types are read. If s has a
// columnOrder, the new columns come last in it.
func (s *Schema) WithDimensions(columns ...Column) (*Schema, error) {
	root, err := document.Parse(s.json)
	if err != nil {
		return nil, err
	}
	order := root.Get("columnOrder")
	if order.Exists() {
		for _, unlisted := range s.fields[len(order.Items()):] {
			order.Append().SetText(unlisted.Name)
		}
	}
	for _, c := range columns {
		spec := root.Get(dimension.listKey).Append()
		spec.EnsureObject()
		spec.Get("name").SetText(c.Name)
		spec.Get("dataType").SetText(c.Type.Elem().String())
		spec.Get("singleValueField").SetBool(!c.Type.IsList())
		if order.Exists() {
			order.Append().SetText(c.Name)
		}
	}
	return ParseSchema(root.JSON(nil))
}
