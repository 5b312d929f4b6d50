package bind

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/logical"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
)

// windows collects the window functions of one SELECT. Until apply, all their places are places in inputs.
type windows struct {
	binder *binder
	named  map[string]*sql.Window // by name in lower case, with their bases filled in

	inputs  []expr.Expr
	places  map[string]int // of the inputs, by canonical text
	calls   []windowedCall
	results map[string]*expr.Ref // of the calls, by canonical text
}

type windowedCall struct {
	plan.WindowCall
	partitionBy []int // ascending
	orderBy     []plan.SortKey
	result      *expr.Ref
}

func newWindows(b *binder, named []sql.NamedWindow) (*windows, error) {
	w := &windows{binder: b, named: map[string]*sql.Window{}, places: map[string]int{}, results: map[string]*expr.Ref{}}
	return w, w.declare(named)
}

// input returns the place of an expression that is computed below the windows.
func (w *windows) input(e expr.Expr) int {
	text := e.String()
	place, known := w.places[text]
	if !known {
		place, w.inputs = len(w.inputs), append(w.inputs, e)
		w.places[text] = place
	}
	return place
}

// call returns a reference to a window function's result.
func (w *windows) call(source *sql.Call, rows *expr.Binder) (expr.Expr, error) {
	over, err := w.resolve(source.Over)
	if err != nil {
		return nil, err
	}
	var c windowedCall
	if c.WindowCall, err = w.bindFunction(source, rows); err != nil {
		return nil, err
	}
	if err := w.bindKeys(&c, over, rows); err != nil {
		return nil, err
	}
	if c.Frame, err = w.bindFrame(over, c.orderBy, rows); err != nil {
		return nil, err
	}
	text := fmt.Sprintf("%s %v %v %#v", c.WindowCall, c.partitionBy, c.orderBy, c.Default)
	if c.Aggregate != nil {
		text += fmt.Sprintf("%#v", c.Aggregate.Spec)
	}
	if w.results[text] == nil {
		c.result = w.binder.columns.New(c.Name, c.Result)
		w.calls, w.results[text] = append(w.calls, c), c.result
	}
	return w.results[text], nil
}

func (w *windows) bindKeys(c *windowedCall, over *sql.Window, rows *expr.Binder) error {
	for _, source := range over.PartitionBy {
		key, err := bindValue(rows, source)
		if err != nil {
			return err
		}
		if _, constant := key.(*expr.Const); !constant {
			c.partitionBy = append(c.partitionBy, w.input(key))
		}
	}
	slices.Sort(c.partitionBy)
	c.partitionBy = slices.Compact(c.partitionBy)
	sorted := map[int]bool{}
	for _, item := range over.OrderBy {
		key, err := bindValue(rows, item.Expr)
		if err != nil {
			return err
		}
		if place := w.input(key); !sorted[place] { // a repeated key cannot break a tie
			sorted[place], c.orderBy = true, append(c.orderBy, plan.SortKey{Column: place, Desc: item.Desc, NullsFirst: item.NullsFirst})
		}
	}
	return nil
}

// fits reports whether a call can be computed in a Window that may have more keys than its own.
func (c *windowedCall) fits(op *plan.Window) bool {
	keys := len(c.orderBy)
	return slices.Equal(c.partitionBy, op.PartitionBy) && slices.Equal(c.orderBy, op.OrderBy[:min(keys, len(op.OrderBy))]) &&
		(keys == len(op.OrderBy) || c.IgnoresPeers())
}

// apply adds the results to the rows, with as few sorts as it can.
func (w *windows) apply(input *logical.Node) *logical.Node {
	slices.SortStableFunc(w.calls, func(a, b windowedCall) int { return cmp.Compare(len(b.orderBy), len(a.orderBy)) })
	var ops []*plan.Window
	var results [][]*expr.Ref
	for _, c := range w.calls {
		at := slices.IndexFunc(ops, c.fits)
		if at < 0 {
			at, ops, results = len(ops), append(ops, &plan.Window{PartitionBy: c.partitionBy, OrderBy: c.orderBy}), append(results, nil)
		}
		ops[at].Calls, results[at] = append(ops[at].Calls, c.WindowCall), append(results[at], c.result)
	}
	node, columns := w.binder.columns.Compute(input, w.inputs)
	for i, op := range ops {
		for _, place := range op.Places() {
			*place = columns[*place].Index
		}
		node = logical.Window(node, op, results[i])
	}
	return node
}
