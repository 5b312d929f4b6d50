package expr

import (
	"github.com/gamay-db/gamay/internal/sql/function"
	"github.com/gamay-db/gamay/internal/vector"
)

// entriesPerRow is how much larger than the rows seen so far a dictionary may be for it to be worth computing whole.
// More batches with the same dictionary usually follow; if they do not, the loss is bounded by this factor.
const entriesPerRow = 4

// A dictionaryNode holds an expression that reads one column. When the column is dictionary-coded it computes
// the expression for the dictionary, once, and answers each batch with the same codes into the results.
type dictionaryNode struct {
	*register
	column int
	inner  node // reads column 0 of batch, and shares the register, since its result may be handed on
	batch  vector.Batch

	source  *vector.Vector // the dictionary seen last
	seen    int            // rows that have come with it
	results *vector.Vector // for its entries; nil until they are worth computing
	kept    function.Room  // of results
	errs    []error        // by entry; nil if none failed
	longest int            // the greatest bulk of a result
	coded   vector.Vector
}

func (n *dictionaryNode) eval(in *vector.Batch, skip []bool) (*vector.Vector, []Fault) {
	v := in.Columns[n.column]
	if v.Dict == nil {
		return n.evalFlat(v, in.Rows, skip)
	}
	if v.Dict != n.source {
		n.source, n.seen, n.results, n.errs = v.Dict, 0, nil, nil
	}
	if n.seen += in.Rows; n.results == nil {
		if v.Dict.Len() > entriesPerRow*n.seen {
			return n.evalFlat(n.input.of(v), in.Rows, skip)
		}
		n.computeEntries()
	}
	if n.longest*in.Rows > function.MostBatchText {
		return n.evalBulky(v, in.Rows, skip)
	}
	n.faults = n.faults[:0]
	if n.errs != nil {
		for i, code := range v.Codes {
			if n.errs[code] != nil && !marked(skip, i) {
				n.faults = append(n.faults, Fault{Row: i, Err: n.errs[code]})
			}
		}
	}
	n.coded = vector.Vector{Type: n.results.Type, Codes: v.Codes, Dict: n.results}
	return &n.coded, n.faults
}

func (n *dictionaryNode) evalFlat(v *vector.Vector, rows int, skip []bool) (*vector.Vector, []Fault) {
	n.batch = vector.Batch{Rows: rows, Columns: append(n.batch.Columns[:0], v)}
	return n.inner.eval(&n.batch, skip)
}

// evalBulky serves results that might be too large once decoded. Computed flat, skipped rows take no room.
func (n *dictionaryNode) evalBulky(v *vector.Vector, rows int, skip []bool) (*vector.Vector, []Fault) {
	size := 0
	for i, code := range v.Codes {
		if !marked(skip, i) {
			size += function.Bulk(n.results, int(code), int(code)+1)
		}
	}
	if size > function.MostBatchText {
		return n.failAll(n.results.Type, rows, skip, errBatchTooLarge)
	}
	return n.evalFlat(n.input.of(v), rows, skip)
}

func (n *dictionaryNode) computeEntries() {
	results, faults := n.evalFlat(n.source, n.source.Len(), nil)
	if err := n.kept.Fit(results.FlatSize()); err != nil {
		results, faults = n.failAll(results.Type, n.source.Len(), nil, err)
	}
	n.results, n.longest = results.Clone(), 0
	for i := range n.results.Len() {
		n.longest = max(n.longest, function.Bulk(n.results, i, i+1))
	}
	if len(faults) > 0 {
		n.errs = make([]error, n.source.Len())
	}
	for _, fault := range firstOfEachRow(faults) {
		n.errs[fault.Row] = fault.Err
	}
}
