package plan

import (
	"math"

	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// boundSort tells a sort below a limit how few rows it must keep. If its first key is a stored number,
// the scan is told too: it then starts with the most promising blocks and drops rows that can no longer make the cut,
// before their other columns are fetched.
func boundSort(n Node) Node {
	limit, ok := n.(*Limit)
	if !ok {
		return n
	}
	sort, ok := limit.Input.(*Sort)
	if !ok {
		return n
	}
	if sort.Count = limit.End(); sort.Count == Unlimited {
		return n
	}
	if project, ok := sort.Input.(*Project); ok {
		key := sort.Keys[0]
		scan, overScan := project.Input.(*Scan)
		if ref, stored := project.Exprs[key.Column].(*expr.Ref); overScan && stored && ref.Typ.Class() < vector.TextClass {
			key.Column = ref.Index
			scan.Top, sort.Feeder = &key, scan
		}
	}
	return n
}

// End returns how many rows of its input a limit reads at most.
func (n *Limit) End() int64 {
	if n.Count == Unlimited || n.Offset > math.MaxInt64/4-n.Count {
		return Unlimited
	}
	return n.Offset + n.Count
}
