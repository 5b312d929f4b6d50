package web

import (
	"maps"
	"net/http"
	"slices"

	"github.com/gamay-db/gamay/internal/vector"
)

// Pinot's clients know nothing of views, and BI tools offer only what GET /tables lists. So a view is listed there,
// and has a schema.

func (a *api) isView(name string) bool {
	_, found := a.service.Catalog().Views[name]
	return found
}

// queryableNames returns the raw names of the tables and the names of the views, sorted.
func (a *api) queryableNames() []string {
	names := slices.AppendSeq(a.rawTableNames(), maps.Keys(a.service.Catalog().Views))
	slices.Sort(names)
	return names
}

type viewSchema struct {
	Name         string      `json:"schemaName"`
	NullHandling bool        `json:"enableColumnBasedNullHandling"`
	Fields       []viewField `json:"dimensionFieldSpecs"`
}

type viewField struct {
	Name        string `json:"name"`
	DataType    string `json:"dataType"`
	FieldType   string `json:"fieldType"`
	SingleValue *bool  `json:"singleValueField,omitempty"` // left out when true, as in a table's schema
}

func (a *api) answerViewSchema(w http.ResponseWriter, r *http.Request, name string) error {
	columns, err := a.broker.Columns(r.Context(), name)
	if err != nil {
		return refuse(http.StatusConflict, "The view %s cannot be read: %v", name, err)
	}
	reply := viewSchema{Name: name, NullHandling: true}
	for _, column := range columns {
		field := viewField{Name: column.Name, DataType: column.Type.Elem().String(), FieldType: "DIMENSION"}
		if !column.Type.IsStorable() { // a bare NULL has no type that a client would know
			field.DataType = vector.String.String()
		}
		if column.Type.IsList() {
			field.SingleValue = new(false)
		}
		reply.Fields = append(reply.Fields, field)
	}
	return answer(w, reply)
}
