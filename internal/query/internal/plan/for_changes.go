package plan

import (
	"context"
	"slices"
)

// forChanges are the rewrites that serve rows which come and go. The others bet on how large the tables are now,
// or bring in operators that cannot take a row back.
var forChanges = []string{"push filters", "carry constants", "prune", "order joins", "join keys"}

// OptimizeForChanges is Optimize for a materialized view. It uses no statistics, so a query always gives the same tree.
func OptimizeForChanges(ctx context.Context, root Node) (Node, error) {
	return optimizeOnly(ctx, root, forChanges)
}

// WithFewestKeys is OptimizeForChanges without the group keys that others determine, as a primary key does the rest of
// its row. That holds between changes and not during them, so the tree only tells which columns are the answer's key.
func WithFewestKeys(ctx context.Context, root Node) (Node, error) {
	return optimizeOnly(ctx, root, append(slices.Clip(forChanges), "dependent keys"))
}

func optimizeOnly(ctx context.Context, root Node, names []string) (Node, error) {
	steps := slices.DeleteFunc(slices.Clone(rewrites), func(r rewrite) bool { return !slices.Contains(names, r.name) })
	return optimize(ctx, root, func(string) *Statistics { return nil }, steps)
}
