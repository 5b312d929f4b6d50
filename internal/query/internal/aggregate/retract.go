package aggregate

import (
	"math/bits"

	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// A Retractor computes one aggregate over rows that come and go, for a materialized view. Its results depend only on
// the rows that are there, so a group whose rows have all gone is as good as new. It serves one goroutine.
type Retractor interface {
	// Grow makes room for groups up to the given count.
	Grow(groups int)
	// Change adds each row to its group as often as its weight says. A negative weight takes back rows that were added.
	// args are flat and borrowed, and the Required ones have no null.
	Change(groups []uint32, weights []int64, args []*vector.Vector)
	// Results appends the result of each listed group to out. One that has none is null, and has a fault.
	Results(groups []uint32, out *vector.Vector) []expr.Fault
	// Size returns the bytes held.
	Size() int
}

// NewRetractor returns the Retractor of a count, sum or average, or nil for any other call. If the call is DISTINCT, the
// caller gives it each value once.
func NewRetractor(call Call) Retractor {
	average := false
	switch call.Spec.Name {
	case Count.Name, "distinctCount":
		return &liveCount{}
	case "countIf":
		return &liveCount{onlyTrue: true}
	case "avg", "distinctAvg":
		average = true
	case "sum", "distinctSum":
	default:
		return nil
	}
	switch call.ArgTypes[0] {
	case vector.Float, vector.Double:
		return &liveFloatSum{average: average, spills: map[uint32]*floatSpill{}}
	case vector.Decimal:
		return newLiveDecimalSum(average)
	}
	return &liveIntSum{average: average}
}

type liveCount struct {
	onlyTrue bool
	counts   []int64
}

func (c *liveCount) Grow(groups int) { c.counts = grow(c.counts, groups) }

func (c *liveCount) Change(groups []uint32, weights []int64, args []*vector.Vector) {
	for i, group := range groups {
		if !c.onlyTrue || args[0].Ints[i] != 0 {
			c.counts[group] += weights[i]
		}
	}
}

func (c *liveCount) Results(groups []uint32, out *vector.Vector) []expr.Fault {
	out.Ints = vector.Gather(out.Ints, c.counts, groups)
	return nil
}

func (c *liveCount) Size() int { return 8 * cap(c.counts) }

type liveIntSum struct {
	average bool
	totals  []intTotal
}

func (s *liveIntSum) Grow(groups int) { s.totals = grow(s.totals, groups) }

func (s *liveIntSum) Change(groups []uint32, weights []int64, args []*vector.Vector) {
	for i, group := range groups {
		x, weight := args[0].Ints[i], weights[i]
		high, low := bits.Mul64(uint64(x), uint64(weight))
		s.totals[group] = s.totals[group].plus(low, int64(high)-x>>63&weight-weight>>63&x, weight)
	}
}

func (s *liveIntSum) Results(groups []uint32, out *vector.Vector) (faults []expr.Fault) {
	for i, group := range groups {
		switch total := s.totals[group]; {
		case total.count == 0:
			out.AppendNull()
		case s.average:
			out.AppendFloat(total.average())
		case total.fitsLong():
			out.AppendInt(int64(total.low))
		default:
			out.AppendNull()
			faults = append(faults, expr.Fault{Row: i, Err: errSumOverflow})
		}
	}
	return faults
}

func (s *liveIntSum) Size() int { return 24 * cap(s.totals) }
