package host

import (
	"context"
	"time"

	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/upsert"
)

// shareFloors keeps the copy's truncate floor and the catalog's equal. A truncate is one record in one partition, so
// only one shard meets it.
func (r *replica) shareFloors(ctx context.Context) {
	for retry := (backoff{}); ctx.Err() == nil; {
		now := r.now.Load()
		var again <-chan time.Time
		if now.store != nil {
			var err error
			switch own, shared := state.Floor(now.store.Floor()), r.latest.Load().generation.Floor; {
			case own.IsAbove(shared):
				err = r.host.registry.RaiseFloor(ctx, r.shard.Generation, upsert.Position(own))
			case shared.IsAbove(own):
				err = now.store.RaiseFloor(ctx, upsert.Position(shared))
			}
			if err != nil {
				again = time.After(retry.next())
			}
		}
		select {
		case <-now.outdated:
		case <-r.truncated:
		case <-again:
		case <-ctx.Done():
		}
	}
}
