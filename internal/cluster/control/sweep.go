package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/state"
)

// sweepBatch is how many dropped generations are cleaned up before that is written down.
const sweepBatch = 32

// dueForSweep returns some dropped generations that were never cleaned up, and some that were a grace period ago. By then a
// server that went on writing to one has noticed, or is given up.
func (l *leader) dueForSweep(v *registry.View, now time.Time) map[string]state.Dropped {
	first, again := map[string]state.Dropped{}, map[string]state.Dropped{}
	for id, dropped := range v.Dropped {
		if dropped.Swept.IsZero() && len(first) < sweepBatch {
			first[id] = dropped
		} else if !dropped.Swept.IsZero() && now.Sub(dropped.Swept) >= l.Grace && len(again) < sweepBatch {
			again[id] = dropped
		}
	}
	maps.Copy(first, again)
	return first
}

// sweep needs no fence around its removals, since a generation never comes back.
func (l *leader) sweep(ctx context.Context, due map[string]state.Dropped) (failure error) {
	for id, dropped := range due {
		if err := errors.Join(l.Archive.RemoveGeneration(ctx, id), l.deletePushes(ctx, id)); err != nil {
			failure = cmp.Or(failure, fmt.Errorf("table %q, generation %s: %w", dropped.Table, id, err))
			delete(due, id)
		}
	}
	_, err := l.update(ctx, func(_ *registry.View, w *registry.Writes) error {
		for id, dropped := range due {
			if dropped.Swept.IsZero() {
				w.PutDropped(id, state.Dropped{Table: dropped.Table, Swept: time.Now().UTC()})
			} else {
				w.DeleteDropped(id)
			}
		}
		return nil
	})
	return cmp.Or(failure, err)
}
