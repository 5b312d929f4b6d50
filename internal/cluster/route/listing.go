package route

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/materialized"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/service"
	"github.com/gamay-db/gamay/internal/sql"
)

// A listing is the tables of one state of the catalog.
type listing struct {
	catalog     *catalog.State
	names       []string
	definitions map[string]*definition
	views       map[string]func() (*schema.Definition, error) // the materialized ones, bound when first needed
}

// A definition is resolved when it is first needed, and lasts as long as its texts do.
type definition struct {
	schema, config []byte
	resolve        func() *schema.Definition
}

func (r *Router) list() *listing {
	before := r.listing.Load()
	v := r.Registry.View()
	c := v.Catalog()
	if before.catalog == c {
		return before
	}
	next := &listing{c, slices.Sorted(maps.Keys(c.Tables)), make(map[string]*definition, len(c.Tables)), map[string]func() (*schema.Definition, error){}}
	for name, view := range v.Views {
		if view.IsMaterialized() {
			next.views[name] = sync.OnceValues(func() (*schema.Definition, error) { return next.bind(name, view) })
		}
	}
	for name, table := range c.Tables {
		d, schemaText := before.definitions[name], c.Schemas[catalog.SchemaName(name)]
		if d == nil || !bytes.Equal(d.schema, schemaText) || !bytes.Equal(d.config, table.Config) {
			d = &definition{schemaText, table.Config, sync.OnceValue(func() *schema.Definition {
				// Servers may have variables that a broker lacks, and if they fail too, they say why.
				def, _ := define.Parse(name, schemaText, table.Config)
				return def
			})}
		}
		next.definitions[name] = d
	}
	if r.listing.CompareAndSwap(before, next) {
		r.forgetDeparted()
	}
	return next
}

// TableNames implements broker.Router.
func (r *Router) TableNames() []string { return append([]string{}, r.list().names...) }

// Definition implements broker.Router.
func (r *Router) Definition(table string) (*schema.Definition, bool) {
	return r.list().definition(table)
}

func (l *listing) definition(table string) (*schema.Definition, bool) {
	if d := l.definitions[table]; d != nil {
		return d.resolve(), true
	}
	return nil, false
}

// Materialized implements broker.Materializer.
func (r *Router) Materialized(name string) (*schema.Definition, error) {
	if bind := r.list().views[name]; bind != nil {
		return bind()
	}
	return nil, nil
}

// bind describes a view's rows as its servers will, or says why they cannot keep it.
func (l *listing) bind(name string, view state.View) (*schema.Definition, error) {
	create := materialized.Parse(view.Statement)
	if create == nil {
		return nil, materialized.Explain(name, errors.New("this release cannot read its statement"))
	}
	names := service.ViewInputs{Tables: l.names, Views: l.catalog.Views, Definition: l.definition}
	rows, inputs, err := materialized.Bind(context.Background(), name, create, names.Find)
	if err == nil && !slices.Equal(inputs, view.Inputs) {
		err = &sql.Error{
			Code: sql.Invalid, Msg: fmt.Sprintf("it was made over %s, and would now read %s", strings.Join(view.Inputs, ", "), strings.Join(inputs, ", ")),
			Hint: "CREATE OR REPLACE it",
		}
	}
	if err != nil {
		return nil, materialized.Explain(name, err)
	}
	return rows, nil
}
