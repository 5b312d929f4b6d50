package exec

import (
	"context"
	"errors"

	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/vector"
)

// limit keeps the order of its input, which for a scan is that of the table however the cores shared it out.
// So paging through an unchanged table gives each row once.
func (r *Run) limit(ctx context.Context, n *plan.Limit) ([]Piece, error) {
	if n.Count == 0 {
		return nil, nil
	}
	pieces, err := r.collect(ctx, n.Input, n.End())
	if err != nil {
		return nil, err
	}
	var kept []Piece
	skip, wanted := n.Offset, n.Count
	for _, piece := range pieces {
		from, to := min(skip, int64(piece.Rows)), int64(piece.Rows)
		if wanted != plan.Unlimited {
			to = from + min(to-from, wanted)
			wanted -= to - from
		}
		if skip -= from; from < to {
			kept = append(kept, Piece{piece.Slice(int(from), int(to)), piece.Order})
		}
	}
	return kept, nil
}

// What a kept piece and each of its columns take besides their rows, which may be few or have no columns.
const (
	pieceBytes  = 128
	vectorBytes = 192
)

// copyRows keeps what a node produces. A goroutine stops once it has first rows of its own, since its later ones
// would come after those.
func (r *Run) copyRows(ctx context.Context, n plan.Node, first int64) ([]Piece, error) {
	types := n.Types()
	var copies []*[]Piece
	err := r.produce(ctx, n, func() sink {
		pieces, charge, wanted := new([]Piece), r.Account.Charge("collecting rows"), first
		copies = append(copies, pieces)
		return func(in Piece) error {
			if wanted != plan.Unlimited {
				in.Batch = in.Slice(0, int(min(int64(in.Rows), wanted)))
				wanted -= int64(in.Rows)
			}
			if err := charge.Add(in.Size() + pieceBytes + vectorBytes*len(types)); err != nil {
				return err
			}
			own := vector.NewBatch(types)
			own.AppendAll(in.Batch)
			*pieces = append(*pieces, Piece{own, in.Order})
			if wanted == 0 {
				return errEnough
			}
			return nil
		}
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	var all []Piece
	for _, pieces := range copies {
		all = append(all, *pieces...)
	}
	return all, err
}
