package plan

import (
	"slices"

	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/sql/function"
	"github.com/gamay-db/gamay/internal/sql/wire"
	"github.com/gamay-db/gamay/internal/vector"
)

func (c *Coder) scan(n *Scan) {
	c.scans = append(c.scans, n)
	c.Table(&n.Table)
	c.Bool(&n.Deletes)
	c.Bool(&n.Replaced)
	wire.List(c.Coder, &n.Columns, func(column **schema.Column) {
		c.Column(column)
		extraction := n.Extracted[*column]
		if wire.Optional(c.Coder, &extraction, c.extraction); c.Reading() && extraction != nil {
			if n.Extracted == nil {
				n.Extracted = map[*schema.Column]*Extraction{}
			}
			n.Extracted[*column] = extraction
		}
	})
	wire.List(c.Coder, &n.Unread, c.Bool)
	c.Check(n.Unread == nil || len(n.Unread) == len(n.Columns), "a scan marks columns that it lacks")
	wire.List(c.Coder, &n.Predicates, func(p *Predicate) {
		c.over(len(n.Columns)).Expr(&p.Condition)
		c.places(&p.Inputs, len(n.Columns))
		wire.Optional(c.Coder, &p.Range, c.valueRange)
	})
	if c.Is(n.Keys != nil) {
		c.Keys(&n.Keys, n.Table)
	}
	wire.Optional(c.Coder, &n.Top, c.sortKey(len(n.Columns)))
}

func (c *Coder) valueRange(r *Range) {
	c.Value(&r.Least)
	c.Value(&r.Most)
	c.Bool(&r.Exact)
}

// Wanted codes what is wanted of a scan that has been coded.
func (c *Coder) Wanted(w *Wanted) {
	scan := slices.Index(c.scans, w.Scan)
	if c.Place(&scan, len(c.scans)); c.Failed() {
		return
	} else if c.Reading() {
		w.Scan = c.scans[scan]
	}
	c.Place(&w.Column, len(w.Scan.Columns))
	c.Int(&w.Join)
	if c.Is(w.Values != nil) {
		c.Vector(&w.Values)
	} else {
		wire.Pointer(c.Coder, &w.Range, c.valueRange)
	}
}

// Table codes what a scan needs of a definition: the name, an upsert table's primary key, and which columns have
// indexes. Each column brings its own type and default, so a server that has yet to learn of one can still read it.
func (c *Coder) Table(table **schema.Definition) {
	c.tables.Code(c.Coder, table, func(t *schema.Definition) {
		c.Text(&t.Name)
		wire.List(c.Coder, &t.Indexes, func(index *schema.Index) { c.Text(&index.Column) })
		wire.Optional(c.Coder, &t.Upsert, func(*schema.Upsert) {
			wire.List(c.Coder, &t.Key, func(place *int) {
				if c.Reading() {
					*place, t.Columns = len(t.Columns), append(t.Columns, schema.Column{})
				}
				c.column(&t.Columns[*place])
			})
		})
	})
}

// Keys codes some primary keys of a table, as a column for each of the key's.
func (c *Coder) Keys(keys *[]*vector.Vector, table *schema.Definition) {
	wire.List(c.Coder, keys, func(column **vector.Vector) {
		c.Vector(column)
		c.Check((*column).Len() == (*keys)[0].Len(), "the columns of some keys differ in length")
	})
	c.Check(!c.Failed() && len(*keys) > 0 && len(*keys) == len(table.Key), "some keys are not the table's")
}

// Column codes a column that is read.
func (c *Coder) Column(column **schema.Column) {
	if !c.Is(*column == SegmentName) {
		c.columns.Code(c.Coder, column, c.column)
	} else if c.Reading() {
		*column = SegmentName
	}
}

func (c *Coder) column(column *schema.Column) {
	c.Text(&column.Name)
	c.Type(&column.Type)
	c.Bool(&column.Nullable)
	c.Value(&column.Default)
}

// extraction sends a path and a filter as their texts.
func (c *Coder) extraction(x *Extraction) {
	c.Column(&x.Document)
	var path string
	if x.Path != nil {
		path = x.Path.String()
	}
	c.Text(&path)
	c.over(1).OptionalExpr(&x.Call)
	filters := c.Is(x.Filter != nil)
	if !c.Reading() || c.Failed() {
		return
	}
	var err error
	if filters {
		x.Filter, err = function.ParseJSONFilter(filterText(x.Call))
	} else if path != "" {
		x.Path, err = jsonpath.Compile(path)
	}
	if err != nil {
		c.Fail("%v", err)
	}
}

// filterText returns the filter in a call of jsonMatch, or nothing.
func filterText(e expr.Expr) string {
	if call, ok := e.(*expr.Call); ok && len(call.Args) > 1 {
		if text, ok := call.Args[1].(*expr.Const); ok {
			return text.Value.Text
		}
	}
	return ""
}
