package scan

import (
	"math/bits"

	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/index"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// applyMatches answers each predicate that is a JSON_MATCH alone, if its paths are at hand. One that would first
// have to parse the block waits for the other predicates.
func (s *Scanner) applyMatches() error {
	for i, p := range s.plan.Predicates {
		ref, ok := p.Condition.(*expr.Ref)
		if !ok {
			continue
		}
		x := s.json.extractors[ref.Index]
		if x == nil || x.match == nil || !x.match.Exact {
			continue
		}
		matched, _, err := x.matches(0)
		if err != nil {
			return err
		} else if matched != nil {
			copy(s.mask, matched)
			s.indexes.answered[i] = true
		}
	}
	return nil
}

// matches returns the rows of the mask that match, and one of the paths that told. It returns nils if the paths are not
// worth making for so many rows, or if a row faults.
func (x *extractor) matches(wanted int) (matched column.Mask, path *index.Path, err error) {
	paths, err := x.paths(wanted, true)
	if paths == nil || err != nil || firstInBoth(paths[0].Invalid, x.scanner.mask) >= 0 {
		return nil, nil, err
	}
	x.rows = append(x.rows[:0], x.scanner.mask...)
	if paths[0].NullRows != nil {
		x.rows.Remove(paths[0].NullRows)
	}
	if err := x.match.Keep(x.rows, paths); err != nil || x.match.Exact {
		return x.rows, paths[0], err
	}
	if failed, _, err := x.evaluate(x.rows, true); err != nil || failed != nil {
		return nil, nil, err
	}
	column.Wrap(&x.values).KeepInts(x.rows, 1, 1)
	return x.rows, paths[0], nil
}

// matchChunk returns matches as a column, or nil where that does.
func (x *extractor) matchChunk() (*column.Chunk, error) {
	matched, path, err := x.matches(x.scanner.mask.Count())
	if matched == nil || err != nil {
		return nil, err
	}
	rows := x.scanner.block.view.Rows()
	x.values.Reset(vector.Bool)
	x.values.Ints = spread(x.values.Ints, rows, matched, 1)
	if path.NullRows != nil {
		x.values.Nulls = spread(x.values.Nulls, rows, path.NullRows, true)
	}
	return column.Wrap(&x.values), nil
}

// spread returns a value for each row, in scratch's memory: set where the mask has it, and else zero.
func spread[T int64 | bool](scratch []T, rows int, mask column.Mask, set T) []T {
	values := vector.Resize(scratch, rows)
	clear(values)
	for w, word := range mask {
		for ; word != 0; word &= word - 1 {
			values[64*w+bits.TrailingZeros64(word)] = set
		}
	}
	return values
}
