package expr

import "github.com/gamay-db/gamay/internal/vector"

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
	errs    []error        // by entry; nil if none failed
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
			return n.evalFlat(v.Flat(&n.input), in.Rows, skip)
		}
		n.computeEntries()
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

func (n *dictionaryNode) computeEntries() {
	results, faults := n.evalFlat(n.source, n.source.Len(), nil)
	n.results = results.Clone()
	if len(faults) > 0 {
		n.errs = make([]error, n.source.Len())
	}
	for _, fault := range firstOfEachRow(faults) {
		n.errs[fault.Row] = fault.Err
	}
}
