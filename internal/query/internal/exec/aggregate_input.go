package exec

import (
	"fmt"
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

const noFilter = -1

// A recipe lists what an aggregate computes for each row. What several keys and calls share is listed once.
type recipe struct {
	values, filters []expr.Expr
	keys            []int // places in values
	subsets         []subset
	subsetOf        []int // by call
}

// A subset is the rows that pass a filter and have the required arguments, with those arguments.
type subset struct {
	filter   int   // a place in filters, or noFilter
	args     []int // places in values
	required int
}

func newRecipe(n *plan.Aggregate) *recipe {
	p := &recipe{}
	values, filters, subsets := map[string]int{}, map[string]int{}, map[string]int{}
	for _, key := range n.Keys {
		p.keys = append(p.keys, placeOfExpr(&p.values, values, key))
	}
	for _, call := range n.Calls {
		s := subset{filter: noFilter, required: call.Required}
		if call.Filter != nil {
			s.filter = placeOfExpr(&p.filters, filters, call.Filter)
		}
		for _, arg := range call.Args {
			s.args = append(s.args, placeOfExpr(&p.values, values, arg))
		}
		p.subsetOf = append(p.subsetOf, placeOf(&p.subsets, subsets, fmt.Sprint(s), s))
	}
	return p
}

// placeOfExpr is placeOf for expressions. One that is volatile or can fail is not shared: each use has its own
// values, and its own place in the query for an error to point at.
func placeOfExpr(list *[]expr.Expr, places map[string]int, e expr.Expr) int {
	if expr.IsVolatile(e) || expr.CanFail(e) {
		*list = append(*list, e)
		return len(*list) - 1
	}
	return placeOf(list, places, e.String(), e)
}

// placeOf returns where the item of a name is in a list, which it joins if it is new.
func placeOf[T any](list *[]T, places map[string]int, name string, item T) int {
	if _, known := places[name]; !known {
		places[name], *list = len(*list), append(*list, item)
	}
	return places[name]
}

// computed is a recipe's results for one batch.
type computed struct {
	rows   int
	values []*vector.Vector
	passed [][]uint32 // the rows that each filter lets through
}

// A computer follows a recipe for one goroutine.
type computer struct {
	*recipe
	out             computed
	values, filters []*expr.Evaluator
	faults          [][]expr.Fault // by value
	buffers         *buffers
}

func (r *Run) newComputer(p *recipe) *computer {
	c := &computer{recipe: p, buffers: r.newBuffers(), faults: make([][]expr.Fault, len(p.values))}
	c.out = computed{values: make([]*vector.Vector, len(p.values)), passed: make([][]uint32, len(p.filters))}
	for _, e := range p.values {
		c.values = append(c.values, c.buffers.newEvaluator(e))
	}
	for _, e := range p.filters {
		c.filters = append(c.filters, c.buffers.newEvaluator(e))
	}
	return c
}

// compute returns a batch's results, lent until the next call. An argument may fail in rows that its filter stops.
func (c *computer) compute(in *vector.Batch) (*computed, error) {
	c.out.rows = in.Rows
	c.buffers.restart()
	for i, value := range c.values {
		c.out.values[i], c.faults[i] = value.Eval(in)
		if err := c.buffers.add(1, in.Rows, c.out.values[i]); err != nil {
			return nil, err
		}
	}
	for _, key := range c.keys {
		if len(c.faults[key]) > 0 {
			return nil, firstFault(c.faults[key])
		}
	}
	for i, filter := range c.filters {
		var faults []expr.Fault
		if c.out.passed[i], faults = filter.Select(in, c.out.passed[i][:0]); len(faults) > 0 {
			return nil, firstFault(faults)
		}
		if err := c.buffers.add(1, in.Rows, nil); err != nil {
			return nil, err
		}
	}
	for _, s := range c.subsets {
		if err := c.faultIn(s); err != nil {
			return nil, err
		}
	}
	return &c.out, c.buffers.add(len(c.subsets), in.Rows, nil)
}

func (c *computer) faultIn(s subset) error {
	for _, arg := range s.args {
		for _, fault := range c.faults[arg] {
			if s.filter == noFilter {
				return fault.Err
			} else if _, passed := slices.BinarySearch(c.out.passed[s.filter], uint32(fault.Row)); passed {
				return fault.Err
			}
		}
	}
	return nil
}
