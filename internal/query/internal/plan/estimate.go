package plan

import (
	"github.com/gamay-db/gamay/internal/sql/expr"
)

// Guesses, for where statistics say nothing.
const (
	guessedRows     = 100_000
	guessedGroups   = 100 // for each key
	guessedElements = 4   // of a list
	mostEstimated   = 1e18
)

// A size is how many rows a node is expected to produce.
type size struct {
	rows float64
	// measured says that every table below has statistics.
	measured bool
}

// shown returns the size as a node's Estimate.
func (s size) shown() int64 {
	if !s.measured {
		return 0
	}
	return int64(s.rows + 0.5)
}

func (o *optimizer) rows(n Node) float64 { return o.size(n).rows }

func (o *optimizer) size(n Node) size {
	s, known := o.sizes[n]
	if known {
		return s
	}
	s = size{rows: min(max(o.estimate(n), 1), mostEstimated), measured: true}
	switch n := n.(type) {
	case *Scan:
		s.measured = o.statisticsOf(n) != nil
	case *Reread:
		s.measured = o.size(n.Of.Input).measured
	}
	for _, input := range n.Inputs() {
		s.measured = s.measured && o.size(*input).measured
	}
	if o.sizes == nil {
		o.sizes = map[Node]size{}
	}
	o.sizes[n] = s
	return s
}

func (o *optimizer) estimate(n Node) (rows float64) {
	switch n := n.(type) {
	case *Scan:
		if s := o.statisticsOf(n); s != nil {
			return float64(s.Rows)
		}
		return guessedRows
	case *Values:
		return float64(n.Rows.Rows)
	case *Reread:
		return o.rows(n.Of.Input)
	case *Filter:
		return o.rows(n.Input) * o.passing(n)
	case *Aggregate:
		return o.groups(n.Input, n.Keys) * float64(min(len(n.Sets)+1, 2))
	case *Unnest:
		return o.rows(n.Input) * guessedElements
	case *Sort:
		return atMost(o.rows(n.Input), n.Count)
	case *Limit:
		return atMost(o.rows(n.Input), n.Count)
	case *Join:
		return o.joined(n)
	}
	for _, input := range n.Inputs() {
		rows += o.rows(*input)
	}
	return rows
}

func atMost(rows float64, count int64) float64 {
	if count == Unlimited {
		return rows
	}
	return min(rows, float64(count))
}

// groups returns how many combinations of keys n's rows have.
func (o *optimizer) groups(n Node, keys []expr.Expr) float64 {
	groups := 1.0
	for _, key := range keys {
		distinct := o.distinct(key)
		if distinct == 0 {
			distinct = guessedGroups
		}
		groups = min(groups*distinct, o.rows(n))
	}
	return groups
}

// distinct returns how many values e has in all of its table, or 0 if that is unknown.
func (o *optimizer) distinct(e expr.Expr) float64 {
	if _, ok := e.(*expr.Const); ok {
		return 1
	}
	if rows := o.keyedRows(e); rows > 0 {
		return rows
	}
	if columns := expr.Refs(e); len(columns) == 1 {
		return o.columnStatistics(columns[0]).Distinct
	}
	return 0
}

// keyedRows returns the size of the table whose whole primary key e is, or 0 if there is none.
func (o *optimizer) keyedRows(e expr.Expr) float64 {
	if id := columnOf(e); id >= 0 && o.columns[id].like >= 0 {
		id = o.columns[id].like
		if key := o.primaryKey(o.columns[id].scan); len(key) == 1 && key[0] == id {
			return o.rows(o.columns[id].scan)
		}
	}
	return 0
}

// domain returns how many values the two sides of a key are drawn from, given the size of the smaller input.
// Filters do not narrow it: they are taken to be independent of the key.
func (o *optimizer) domain(key JoinKey, fewerRows float64) float64 {
	left, right := o.keyedRows(key.Left), o.keyedRows(key.Right)
	if left == 0 && right == 0 {
		left, right = o.distinct(key.Left), o.distinct(key.Right)
	}
	if left == 0 && right == 0 {
		return fewerRows
	}
	return max(left, right)
}

// pairs returns how many pairs of rows agree on all keys.
func pairs(left, right float64, domains []float64) float64 {
	greatest, product := 1.0, 1.0
	for _, domain := range domains {
		greatest, product = max(greatest, domain), product*domain
	}
	// Several keys are mostly one composite key, of which there are no more values than rows.
	return left * right / max(greatest, min(product, left, right))
}

func (o *optimizer) joined(n *Join) float64 {
	left, right := o.rows(n.Left), o.rows(n.Right)
	keys, onlyKeys := o.equalities(n)
	domains := make([]float64, len(keys))
	for i, key := range keys {
		domains[i] = o.domain(key, min(left, right))
	}
	matches := pairs(left, right, domains)
	if !onlyKeys {
		matches *= guessedShare
	}
	switch {
	case n.Kind == Single, n.Kind == Mark, n.Nearest != nil:
		return left
	case n.Kind == Semi:
		return min(left, matches)
	case n.Kind == Anti:
		return max(left-matches, left*guessedShare)
	case n.Kind == Left:
		return max(left, matches)
	case n.Kind == Full:
		return max(left, right, matches)
	}
	return matches
}
