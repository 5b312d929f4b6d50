package plan

import (
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/window"
)

// boundRanks tells a window below a filter such as row_number() <= 3 how few rows of each partition it must keep.
func (o *optimizer) boundRanks(root Node) Node {
	each(o, root, func(filter *Filter) {
		n, ok := filter.Input.(*Window)
		if !ok || slices.ContainsFunc(n.Calls, func(call WindowCall) bool {
			return call.Name != window.RowNumber.Name && call.Name != "rank"
		}) {
			return
		}
		for _, condition := range operandsOfAnd(filter.Condition) {
			r := rangeOf(condition)
			if r == nil || r.Most.Null || !slices.Contains(o.defines[n], comparedColumn(condition)) {
				continue
			}
			if most := max(r.Most.Int, 1); n.Keep == 0 || most < n.Keep {
				n.Keep = most
			}
		}
	})
	return root
}
