package logical

import (
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql/expr"
)

// mostRepeated is how many operators of plain scans may be run again for each reader. Such rows cost less to read twice
// than to keep, and each reader's conditions then reach the scan.
const mostRepeated = 12

// sharing decides which shared rows are kept.
type sharing struct {
	uses  map[*Shared]*use
	order []*Shared // each after those that it reads
}

type use struct {
	readers int
	cost    int // of running it again
	kept    *plan.Shared
	columns []int // that its readers need
	places  places
}

// count notes the readers of all shared rows under n, and returns the cost of running n again.
func (s *sharing) count(n *Node) (cost int) {
	for _, input := range n.inputs {
		cost += s.count(input)
	}
	switch op := n.op.(type) {
	case *plan.Reread:
		if s.uses[n.shared] == nil {
			u := &use{cost: s.count(n.shared.input), places: places{}}
			if s.uses == nil {
				s.uses = map[*Shared]*use{}
			}
			s.uses[n.shared], s.order = u, append(s.order, n.shared)
		}
		s.uses[n.shared].readers++
		return s.uses[n.shared].cost
	case *plan.Scan, *plan.Values, *plan.Union:
		return min(cost, mostRepeated) + 1
	case *plan.Filter:
		if !expr.IsVolatile(op.Condition) {
			return cost + 1
		}
	case *plan.Project:
		if !slices.ContainsFunc(op.Exprs, expr.IsVolatile) {
			return cost + 1
		}
	}
	return mostRepeated + 1
}

func (l *lowering) reread(n *Node, need []int) lowered {
	u, at := l.sharing.uses[n.shared], n.needed(need)
	inner, outer := pick(n.sources[0], at), pick(n.defines, at)
	if u.readers == 1 || u.cost <= mostRepeated {
		inlined, wanted := l.lower(n.shared.input, inner), placesIn(inner)
		for i, column := range inlined.layout {
			if inlined.layout[i] = hidden; wanted.has(column) {
				inlined.layout[i] = outer[wanted[column]]
			}
		}
		return inlined
	}
	if u.kept == nil {
		u.kept = &plan.Shared{Name: n.shared.name}
	}
	for _, column := range inner {
		if !u.places.has(column) {
			u.places[column], u.columns = len(u.columns), append(u.columns, column)
		}
	}
	return lowered{l.choose(&plan.Reread{Of: u.kept}, u.places, inner), outer}
}

// lowerKept lowers the rows that are kept, each once all its readers have said what they need.
func (l *lowering) lowerKept() {
	for _, shared := range slices.Backward(l.sharing.order) {
		if u := l.sharing.uses[shared]; u.kept != nil {
			u.kept.Input = l.exactly(l.lower(shared.input, u.columns), u.columns)
		}
	}
	for _, shared := range l.sharing.order {
		if kept := l.sharing.uses[shared].kept; kept != nil && l.carried <= mostCarried {
			kept.Settle()
		}
	}
}
