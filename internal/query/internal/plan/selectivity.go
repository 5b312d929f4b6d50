package plan

import (
	"slices"

	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

const (
	// guessedShare is how many of the rows pass a condition of which nothing is known.
	guessedShare = 0.25
	// fewestHits is how many rows of a sample must pass for their share to be believed.
	fewestHits = 8
	// mostSampled bounds the terms of a condition that is tried on a sample.
	mostSampled = 200
)

// passing returns the share of its input that a filter keeps.
func (o *optimizer) passing(n *Filter) float64 {
	share := 1.0
	var ranged Scan
	ranged.require(n.Condition)
	for _, p := range ranged.Predicates {
		share *= o.share(p)
	}
	if _, ok := n.Input.(*Scan); !ok {
		return share
	}
	hits, tried := o.trySample(n.Condition)
	switch {
	case tried == 0:
		return share
	case hits >= fewestHits || tried >= o.rows(n.Input):
		return hits / tried
	case ranged.Predicates[0].Range != nil && len(ranged.Predicates) == 1:
		return share // a sample from a few blocks can miss a range of times altogether
	}
	return min(share, (hits+1)/tried)
}

func (o *optimizer) share(p Predicate) float64 {
	if id, values := allowedValues(p.Condition); values != nil {
		distinct := o.distinct(o.ref(id))
		if distinct == 0 {
			distinct = guessedGroups
		}
		return min(float64(len(values))/distinct, 1)
	}
	if p.Range == nil || !p.Range.Exact {
		return guessedShare
	}
	s := o.columnStatistics(p.Inputs[0])
	least, most := numberOf(s.Min), numberOf(s.Max)
	from, to := least, most
	if !p.Range.Least.Null {
		from = max(from, numberOf(p.Range.Least))
	}
	if !p.Range.Most.Null {
		to = min(to, numberOf(p.Range.Most))
	}
	// The test also turns away NaN, which bounds that are infinite or equal lead to.
	if share := max(to-from, 0) / (most - least); s.Bounded && share <= 1 {
		return share
	}
	return guessedShare
}

func numberOf(x vector.Value) float64 { return float64(x.Int) + x.Float }

// trySample returns how many rows of a table's sample pass a condition, and how many it has; none if it cannot be tried.
func (o *optimizer) trySample(condition expr.Expr) (hits, tried float64) {
	ids := expr.Refs(condition)
	if len(ids) == 0 || expr.Size(condition) > mostSampled || expr.IsVolatile(condition) {
		return 0, 0
	}
	var batch vector.Batch
	for _, id := range ids {
		sample := o.columnStatistics(id).Sample
		if sample == nil || sample.Type != o.columns[id].typ {
			return 0, 0
		}
		batch.Rows, batch.Columns = sample.Len(), append(batch.Columns, sample)
	}
	passed, _ := expr.NewEvaluator(expr.MoveRefs(condition, func(id int) int { return slices.Index(ids, id) })).Within(expr.InPassing).Select(&batch, nil)
	return float64(len(passed)), float64(batch.Rows)
}
