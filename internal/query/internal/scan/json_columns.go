package scan

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/index"
	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// errRowsFail says that a predicate needs an extracted column on rows for which it cannot be computed.
var errRowsFail = errors.New("an extracted column has faults")

// jsonUse is a scanner's state for extracted columns.
type jsonUse struct {
	ctx        context.Context // of the current block
	filtering  bool
	extractors []*extractor // by column; nil for one that is stored
	careful    *Scanner
}

// An extractor makes one extracted column. Its chunks are right for the rows that are in the mask at the time.
type extractor struct {
	*plan.Extraction
	scanner   *Scanner
	evaluator *expr.Evaluator
	match     *index.Match

	patterns []jsonpath.Pattern // Path, or those of match
	keys     []string           // of patterns
	name     string             // of Call's results, in the cache

	reader, spare  column.Reader
	picks          []uint32
	rows           column.Mask
	inputs, values vector.Vector
}

func (s *Scanner) prepareExtractors() {
	if s.plan.Extracted == nil {
		return
	}
	s.json.extractors = make([]*extractor, len(s.plan.Columns))
	for at, c := range s.plan.Columns {
		x := &extractor{Extraction: s.plan.Extracted[c], scanner: s}
		switch {
		case x.Extraction == nil:
			continue
		case x.Filter != nil:
			x.match = index.NewMatch(x.Filter)
			x.patterns = x.match.Patterns
		case x.Path != nil:
			x.patterns = []jsonpath.Pattern{{x.Path.Steps()}}
		}
		for _, pattern := range x.patterns {
			x.keys = append(x.keys, index.Key(pattern))
		}
		if x.Call != nil {
			if x.evaluator, x.name = expr.NewEvaluator(x.Call), x.Call.String(); x.Path != nil {
				x.name += x.keys[0]
			}
		}
		s.json.extractors[at] = x
	}
}

func (x *extractor) chunk() (*column.Chunk, error) {
	s := x.scanner
	if x.Call == nil {
		return x.input(s.mask, true)
	}
	if x.match != nil {
		if chunk, err := x.matchChunk(); chunk != nil || err != nil {
			return chunk, err
		}
	}
	results, err := x.results()
	if err != nil {
		return nil, err
	}
	row := firstInBoth(results.Invalid, s.mask)
	if row < 0 {
		return results.Values, nil
	} else if s.json.filtering {
		return nil, errRowsFail
	}
	return nil, x.faultOf(row)
}

// results returns Call's results from the cache, or computes them: for the whole block, once that pays.
func (x *extractor) results() (*index.Path, error) {
	block, rows, whole := x.scanner.block.view, x.scanner.mask, false
	if x.match == nil { // a filter's constants seldom come again
		var cached *index.Path
		if cached, whole = x.cached(x.name, rows.Count()); cached != nil {
			return cached, nil
		}
	}
	if whole {
		x.rows = column.NewMask(x.rows, block.Rows())
		rows = x.rows
	}
	failed, _, err := x.evaluate(rows, !whole)
	if err != nil || !whole {
		return &index.Path{Values: column.Wrap(&x.values), Invalid: failed}, err
	}
	results, err := index.Results(&x.values, failed)
	if err == nil {
		x.cache(x.name, results)
	}
	return results, err
}

// evaluate leaves Call's results for some rows in x.values, and null in the others. It returns the rows that failed,
// or nil, and the first one's fault. keepInput is for a caller that will not cache the results.
func (x *extractor) evaluate(rows column.Mask, keepInput bool) (failed column.Mask, fault, err error) {
	input, err := x.input(rows, keepInput)
	if err != nil {
		return nil, nil, err
	}
	err = x.fill(&x.values, x.Call.Type(), input, rows, func(in *vector.Vector) error {
		out, faults := x.evaluator.Within(x.scanner.Meter).Eval(&vector.Batch{Rows: len(x.picks), Columns: []*vector.Vector{in}})
		if err := x.evaluator.Refusal(); err != nil {
			return err
		}
		for _, f := range faults {
			if failed == nil {
				failed, fault = make(column.Mask, len(rows)), f.Err
			}
			failed.Add(int(x.picks[f.Row]))
		}
		if first := int(x.picks[0]); int(x.picks[len(x.picks)-1])-first == len(x.picks)-1 {
			padWithNulls(&x.values, first)
			x.values.AppendAll(out)
			return nil
		}
		for i, row := range x.picks {
			padWithNulls(&x.values, int(row))
			x.values.AppendRow(out, i)
		}
		return nil
	})
	return failed, fault, err
}

// faultOf computes a row again, since the cache keeps no errors: they name a place in one statement.
func (x *extractor) faultOf(row int) error {
	one := make(column.Mask, len(x.scanner.mask))
	one.Add(row)
	_, fault, err := x.evaluate(one, true)
	if err != nil || fault != nil {
		return cmp.Or(err, fault)
	}
	return errRowsFail
}

// fill makes dst a column of the block. add appends to it from each batch of a chunk's rows, which are x.picks.
func (x *extractor) fill(dst *vector.Vector, t vector.Type, from *column.Chunk, rows column.Mask, add func(*vector.Vector) error) error {
	dst.Reset(t)
	for first, span := range rows.Spans() {
		x.picks = span.Picks(x.picks, first)
		batch, err := x.reader.Read(from, column.Pick(x.picks))
		if err == nil {
			err = add(batch)
		}
		if err != nil {
			return err
		}
		if err := context.Cause(x.scanner.json.ctx); err != nil {
			return err
		}
	}
	padWithNulls(dst, from.Rows())
	return nil
}

func padWithNulls(v *vector.Vector, rows int) {
	for n := v.Len(); n < rows; n++ {
		v.AppendNull()
	}
}

// filterCarefully filters a block again, with predicates that compute their own calls and so meet faults row by row.
func (s *Scanner) filterCarefully(ctx context.Context) error {
	if s.json.careful == nil {
		s.json.careful = NewScanner(withoutCalls(s.plan), nil)
	}
	careful := s.json.careful
	careful.block, careful.ValuesInFilter, careful.Meter = s.block, 0, s.Meter
	clear(careful.chunks)
	careful.startMask()
	err := careful.narrow(ctx)
	s.ValuesInFilter += careful.ValuesInFilter
	copy(s.mask, careful.mask)
	clear(s.chunks) // they were made for the rows of another mask
	return err
}

// withoutCalls returns a scan that has each extracted call's input in its place, and the call in the predicates.
func withoutCalls(p *plan.Scan) *plan.Scan {
	plain := *p
	plain.Top, plain.Extracted = nil, map[*schema.Column]*plan.Extraction{}
	plain.Columns, plain.Predicates = slices.Clone(p.Columns), slices.Clone(p.Predicates)
	for at, c := range p.Columns {
		if x := p.Extracted[c]; x != nil && x.Path == nil {
			plain.Columns[at] = x.Document
		} else if x != nil {
			plain.Columns[at] = &schema.Column{Name: c.Name, Type: vector.String, Nullable: true}
			plain.Extracted[plain.Columns[at]] = &plan.Extraction{Document: x.Document, Path: x.Path}
		}
	}
	for i := range plain.Predicates {
		predicate := &plain.Predicates[i]
		predicate.Condition = expr.ReplaceRefs(predicate.Condition, func(ref *expr.Ref) expr.Expr {
			x := p.Extracted[p.Columns[ref.Index]]
			if x == nil || x.Call == nil {
				return ref
			}
			predicate.Range = nil
			return expr.MoveRefs(x.Call, func(int) int { return ref.Index })
		})
	}
	return &plain
}
