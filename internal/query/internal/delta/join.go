package delta

import (
	"errors"
	"math/bits"
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

var errTooManyPairs = errors.New("a join has more rows than can be counted")

// A join keeps the rows of both its inputs by key. A change to one meets the other as it is at that moment, so each
// pair comes with the later of its rows and goes with the earlier.
type join struct {
	circuit     *Circuit
	plan        *plan.Join
	to          sink
	condition   *expr.Evaluator // nil for none
	keys        interner
	left, right *side
	// matches, in a left join, has the number of right rows that match each left one. It is padded while that is 0.
	matches []int64

	key          []byte
	owners       []uint32 // the key of each changed row; 0 for one that can match nothing
	found        []int64  // the matches of each changed left row
	pairs        []pair
	row          vector.Batch // of the pairs; a column that nothing reads is nil
	out          vector.Batch
	passed       vector.Picker
	rows, picked []uint32
	weights      []int64
}

// A side is one input, with just the columns that the condition or the join's reader needs.
type side struct {
	bag
	keys    *values
	places  []int            // of those columns in the input
	columns []*vector.Vector // where they are in the join's row
	given   []*vector.Vector // where they are in the changes at hand
}

// A pair is a row of the changes and a kept row of the other side.
type pair struct{ changed, kept uint32 }

func newJoin(c *Circuit, n *plan.Join, to sink) *join {
	j := &join{circuit: c, plan: n, to: to, left: &side{}, right: &side{}}
	var leftKeys, rightKeys []expr.Expr
	for _, key := range n.Keys {
		leftKeys, rightKeys = append(leftKeys, key.Left), append(rightKeys, key.Right)
	}
	j.left.keys, j.right.keys = newValues(leftKeys), newValues(rightKeys)
	var tested []int
	if n.Condition != nil {
		j.condition, tested = newEvaluator(n.Condition), expr.Refs(n.Condition)
	}
	width, types := len(n.Left.Types()), append(n.Left.Types(), n.Right.Types()...)
	j.row.Columns = make([]*vector.Vector, len(types))
	for at, t := range types {
		if n.Output != nil && !slices.Contains(n.Output, at) && !slices.Contains(tested, at) {
			continue
		}
		s, place := j.left, at
		if at >= width {
			s, place = j.right, at-width
		}
		j.row.Columns[at] = vector.New(t)
		s.places, s.columns = append(s.places, place), append(s.columns, j.row.Columns[at])
	}
	return j
}

func (j *join) change(own, other *side, in changes) error {
	own.given = own.given[:0]
	for _, place := range own.places {
		own.given = append(own.given, in.Columns[place])
	}
	j.findOwners(own, in)
	j.found = grown(j.found[:0], in.Rows)
	for row, owner := range j.owners {
		for kept := range other.rows(owner) {
			if j.pairs = append(j.pairs, pair{uint32(row), kept}); len(j.pairs) == vector.BatchRows {
				if err := j.sendPairs(own, other, in.weights); err != nil {
					return err
				}
			}
		}
	}
	if err := j.sendPairs(own, other, in.weights); err != nil {
		return err
	}
	j.keep(own, in.weights)
	if own == j.left && j.plan.Kind == plan.Left {
		return j.sendUnmatched(in.weights)
	}
	return nil
}

func (j *join) findOwners(own *side, in changes) {
	keys, faults := own.keys.compute(in.Batch)
	j.circuit.faults.count(faults, in.weights)
	j.owners = grown(j.owners[:0], in.Rows)
	j.rows = withoutFaults(j.rows[:0], in.Rows, faults)
rows:
	for _, row := range j.rows {
		for i, key := range keys.Columns {
			if key.IsNull(int(row)) && !j.plan.Keys[i].NullsEqual {
				continue rows
			}
		}
		j.key = equal.appendRow(j.key[:0], keys.Columns, int(row))
		j.owners[row] = j.keys.intern(j.key)
	}
}

// keep makes the changes to their own side, and forgets the keys that then have no row.
func (j *join) keep(own *side, weights []int64) {
	for row, owner := range j.owners {
		if owner == 0 {
			continue
		}
		if id := own.change(owner, own.given, row, weights[row]); own == j.left && j.plan.Kind == plan.Left {
			j.matches = grown(j.matches, own.end())
			j.matches[id] = j.found[row]
		}
	}
	for _, owner := range j.owners {
		if owner != 0 && j.left.isEmpty(owner) && j.right.isEmpty(owner) && j.keys.has(owner) {
			j.keys.release(owner)
		}
	}
}

// sendPairs sends the gathered pairs that pass the condition, and what they change about padding.
func (j *join) sendPairs(own, other *side, weights []int64) error {
	if len(j.pairs) == 0 {
		return nil
	}
	pairs := j.pairs
	j.pairs, j.rows, j.weights = j.pairs[:0], j.rows[:0], j.weights[:0]
	j.row.Reset()
	for _, p := range pairs {
		weight, copies := weights[p.changed], other.counts[p.kept]
		if bits.Len64(uint64(max(weight, -weight)))+bits.Len64(uint64(copies)) > 48 { // which leaves room to add them up
			return errTooManyPairs
		}
		other.decode(other.columns, p.kept)
		j.rows, j.weights = append(j.rows, p.changed), append(j.weights, weight*copies)
	}
	own.fill(j.rows)
	j.row.Rows = len(pairs)
	matched := &j.row
	if j.condition != nil {
		var faults []expr.Fault
		j.picked, faults = j.condition.Select(&j.row, j.picked[:0])
		j.circuit.faults.count(faults, j.weights)
		matched = j.passed.Keep(&j.row, j.picked)
		pairs, j.weights = vector.Gather(pairs[:0], pairs, j.picked), vector.Gather(j.weights[:0], j.weights, j.picked)
	}
	switch err := j.send(matched); {
	case err != nil || j.plan.Kind != plan.Left:
		return err
	case own == j.right:
		return j.sendRepadded(pairs, weights)
	}
	for _, p := range pairs {
		j.found[p.changed] += other.counts[p.kept]
	}
	return nil
}

// fill copies some of the changed rows to the side's columns of the join's row.
func (s *side) fill(rows []uint32) {
	for i, column := range s.columns {
		column.AppendRows(s.given[i], rows)
	}
}

// sendUnmatched pads the changed left rows that have no match.
func (j *join) sendUnmatched(weights []int64) error {
	j.rows, j.weights = j.rows[:0], j.weights[:0]
	for row, matches := range j.found {
		if matches == 0 {
			j.rows, j.weights = append(j.rows, uint32(row)), append(j.weights, weights[row])
		}
	}
	j.row.Reset()
	j.left.fill(j.rows)
	return j.sendPadded()
}

// sendRepadded pads the kept left rows that lose their last match, and takes that back for those that get their first.
func (j *join) sendRepadded(pairs []pair, weights []int64) error {
	j.row.Reset()
	j.weights = j.weights[:0]
	for _, p := range pairs {
		before, copies := j.matches[p.kept], j.left.counts[p.kept]
		if j.matches[p.kept] += weights[p.changed]; before == 0 {
			copies = -copies
		} else if j.matches[p.kept] != 0 {
			continue
		}
		j.left.decode(j.left.columns, p.kept)
		j.weights = append(j.weights, copies)
	}
	return j.sendPadded()
}

func (j *join) sendPadded() error {
	j.row.Rows = len(j.weights)
	for _, column := range j.right.columns {
		for range j.row.Rows {
			column.AppendNull()
		}
	}
	return j.send(&j.row)
}

func (j *join) send(rows *vector.Batch) error {
	if j.plan.Output != nil {
		j.out.Rows, j.out.Columns = rows.Rows, j.out.Columns[:0]
		for _, at := range j.plan.Output {
			j.out.Columns = append(j.out.Columns, rows.Columns[at])
		}
		rows = &j.out
	}
	if rows.Rows > 0 {
		if err := j.to(changes{rows, j.weights}); err != nil {
			return err
		}
	}
	return j.circuit.pace()
}

func (j *join) Size() int { return j.keys.Size() + j.left.Size() + j.right.Size() + 8*cap(j.matches) }
