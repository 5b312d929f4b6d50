package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/cluster/peer"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/query"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/upsert"
)

// callPatience is how long a call waits for a replica to appear, or to get as far as is asked, before the broker is
// told to try another.
const callPatience = 250 * time.Millisecond

var errNotHere = peer.NotNow("it has no such replica")

// Execute implements peer.Host.
func (h *Host) Execute(ctx context.Context, fragment *peer.Fragment, targets []peer.Target) (part *query.Part, positions []peer.Position, err error) {
	snapshots, replicas := make(map[string]*table.Snapshot, len(targets)), make([]*replica, 0, len(targets))
	for len(positions) < len(targets) {
		target := targets[len(positions)]
		if target.View != "" {
			answer, at, err := h.readView(ctx, slices.DeleteFunc(slices.Clone(targets), func(t peer.Target) bool { return t.View != target.View }))
			if err != nil {
				return nil, nil, err
			}
			snapshots[answer.Definition.Name], positions = answer, append(positions, at...)
			continue
		}
		r, err := h.find(ctx, target)
		if err != nil {
			return nil, nil, err
		}
		snapshot, position, err := r.pin(ctx, target.Least)
		if err != nil {
			return nil, nil, err
		}
		defer snapshot.Release()
		snapshots[r.table], replicas, positions = snapshot, append(replicas, r), append(positions, position)
	}
	for _, name := range fragment.Tables() {
		if snapshots[name] == nil {
			return nil, nil, fmt.Errorf("the call names no replica of table %q", name)
		}
	}
	err = bug.Guard(func() (err error) {
		part, err = fragment.Run(ctx, snapshots)
		return err
	})
	for _, r := range replicas {
		if r.noteDamage(err) {
			return nil, nil, peer.Unable(err)
		}
	}
	return part, positions, err
}

// find returns a replica, which the host may be just about to hear of.
func (h *Host) find(ctx context.Context, target peer.Target) (*replica, error) {
	var tooLate <-chan time.Time
	for {
		now := h.roster.Load()
		if r := now.replicas[target.Shard]; r != nil {
			return r, nil
		} else if now.revision >= target.Revision {
			return nil, errNotHere
		} else if tooLate == nil {
			tooLate = time.After(callPatience)
		}
		select {
		case <-now.outdated:
		case <-tooLate:
			return nil, errNotHere
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// pin returns a snapshot that is at least at a position, and where it is.
func (r *replica) pin(ctx context.Context, least peer.Position) (*table.Snapshot, peer.Position, error) {
	if snapshot, at := r.tryPin(r.now.Load(), least); snapshot != nil {
		return snapshot, at, nil
	}
	patient, cancel := context.WithTimeout(ctx, callPatience)
	defer cancel()
	for {
		now := r.now.Load()
		if r.shards > 1 && now.serves && least.Floor.IsAbove(state.Floor(now.store.Floor())) {
			_ = now.store.RaiseFloor(patient, upsert.Position(least.Floor)) // the snapshot will tell
		}
		stopped := now.advance(patient, least)
		if snapshot, at := r.tryPin(now, least); snapshot != nil {
			return snapshot, at, nil
		} else if stopped != nil {
			return nil, at, peer.Unable(fmt.Errorf("it lacks rows that an earlier answer had: %w", stopped))
		}
		if err := r.awaitChange(patient, now); err != nil {
			return nil, peer.Position{}, cmp.Or(ctx.Err(), err)
		}
	}
}

// tryPin returns nil if the replica cannot answer as it stands.
func (r *replica) tryPin(now *standing, least peer.Position) (*table.Snapshot, peer.Position) {
	if !now.serves {
		return nil, peer.Position{}
	}
	snapshot, err := now.store.Pin()
	if err != nil {
		return nil, peer.Position{}
	}
	at := peer.PositionOf(snapshot.Cursors)
	if r.shards > 1 {
		at.Floor = state.Floor(snapshot.Floor)
	}
	// Only a replica that missed the pause can have shown more than the pause has, and none will again.
	if now.feed != nil && now.feed.paused && at.Step > least.Step {
		least.Offsets.Stream = nil
	}
	if !at.Covers(least) {
		snapshot.Release()
		return nil, at
	}
	return snapshot, at
}

// advance brings the store as near to a position as it can get under one standing. An error says that it has stopped.
func (now *standing) advance(ctx context.Context, least peer.Position) error {
	if !now.serves || now.feed == nil || now.step < least.Step {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(now.feed.life, cancel)()
	if err := now.feed.Await(ctx, table.Offsets(least.Offsets)); ctx.Err() == nil && !errors.Is(err, table.ErrClosed) {
		return err
	}
	return nil
}

// awaitChange waits for a standing to be outdated. If that is in vain, or ctx ends, it says why it is of no use.
func (r *replica) awaitChange(ctx context.Context, now *standing) error {
	problem := now.report.Problem
	switch {
	case now.gone:
		return errNotHere
	case !now.serves && now.report.Phase == state.Failed:
		return peer.Unable(fmt.Errorf("it has failed: %s", problem))
	}
	select {
	case <-now.outdated:
		if ctx.Err() == nil {
			return nil
		}
	case <-ctx.Done():
	}
	if problem != "" {
		problem = ": " + problem
	}
	if now.serves {
		return peer.NotNow("it is behind an earlier answer or change%s", problem)
	}
	return peer.NotNow("it is %s%s", now.report.Phase, problem)
}
