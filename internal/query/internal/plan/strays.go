package plan

import (
	"context"
	"errors"
	"slices"

	"github.com/gamay-db/gamay/internal/sql"
)

// IsStrayOverflow reports whether an optimized tree may have failed only because a total overflowed in a group that
// the query never asked for. That is too rare to give up the rewrite for, and the tree of [OptimizeWithoutStrays]
// then tells whether the failure was the query's own.
func IsStrayOverflow(root Node, err error) (stray bool) {
	failure, ok := errors.AsType[*sql.Error](err)
	if !ok || failure.Code != sql.Runtime {
		return false
	}
	Walk(root, func(n Node) {
		if a, ok := n.(*Aggregate); ok && a.HasStrays {
			stray = stray || slices.ContainsFunc(a.Calls, func(call Call) bool { return call.Span == failure.Span })
		}
	})
	return stray
}

// OptimizeWithoutStrays is Optimize for a tree in which no aggregate HasStrays.
func OptimizeWithoutStrays(ctx context.Context, root Node, statistics func(table string) *Statistics) (Node, error) {
	return optimize(ctx, root, statistics, slices.DeleteFunc(slices.Clone(rewrites), func(r rewrite) bool { return r.makesStrays }))
}
