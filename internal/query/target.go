package query

import "context"

// A Target confines a query to some replicas of a cluster, so that they can be compared with each other.
type Target struct {
	Server string // a member's id or address; empty for any
	Shard  *int   // nil for all
}

type targetKey struct{}

// WithTarget returns the context for all that one query asks of a cluster.
func WithTarget(ctx context.Context, target Target) context.Context {
	return context.WithValue(ctx, targetKey{}, target)
}

// TargetOf returns what WithTarget was given, or the zero Target.
func TargetOf(ctx context.Context) Target {
	target, _ := ctx.Value(targetKey{}).(Target)
	return target
}
