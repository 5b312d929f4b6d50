package exec

import (
	"context"
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/plan"
)

// reread computes shared rows when they are first read. They stay charged until the query ends.
func (r *Run) reread(ctx context.Context, n *plan.Reread) ([]Piece, error) {
	pieces, known := r.shared[n.Of]
	if !known {
		var err error
		if pieces, err = r.chargedTo(r.whole).collect(ctx, n.Of.Input, plan.Unlimited); err != nil {
			return nil, err
		}
		r.shared[n.Of] = pieces
	}
	return slices.Clone(pieces), nil
}
