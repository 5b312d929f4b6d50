package exec

import (
	"context"

	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

// mostBroadcastBytes bounds the rows that travel with one fragment.
const mostBroadcastBytes = 64 << 20

// gather computes what is sent to the servers, and then asks them.
func (r *Run) gather(ctx context.Context, n *plan.Gather) ([]Piece, error) {
	room, charge := mostBroadcastBytes, r.Account.Charge("collecting rows")
	for _, sent := range n.Broadcasts {
		pieces, err := r.collect(ctx, sent.Input, plan.Unlimited)
		if err != nil {
			return nil, err
		}
		rows := vector.NewBatch(sent.Types())
		for _, piece := range pieces {
			if room -= piece.Size(); room < 0 {
				return nil, sql.Errorf(sql.ResourceLimit, sql.Span{}, "a side of a join is too large to send to the servers")
			} else if err := charge.Add(piece.Size()); err != nil {
				return nil, err
			}
			rows.AppendAll(piece.Batch)
		}
		sent.Rows = rows
	}
	return r.Gather(ctx, n, r.toSend)
}

// broadcast produces the rows that came with a fragment, which count against the server's memory too.
func (r *Run) broadcast(n *plan.Broadcast) ([]Piece, error) {
	charge := r.Account.Charge("receiving rows")
	return []Piece{{Batch: n.Rows}}, charge.Add(n.Rows.Size())
}
