package host

import (
	"cmp"
	"context"
	"slices"

	"github.com/gamay-db/gamay/internal/cluster/peer"
	"github.com/gamay-db/gamay/internal/materialized"
	"github.com/gamay-db/gamay/internal/table"
)

var errNoView = peer.NotNow("it does not keep the view, or not yet")

// readView returns the answer of a view, which needs no release, and where each of its inputs stood for that. It is
// given the view's targets, one for each input.
func (h *Host) readView(ctx context.Context, targets []peer.Target) (*table.Snapshot, []peer.Position, error) {
	if view := h.views.kept.Load().byID[targets[0].View]; view != nil {
		if now := view.Now(); now.Sources != nil {
			if at, covers := view.reaches(now, targets); covers {
				return now.Answer, at, now.Err
			}
		}
	}
	// The tables must get there first. A view does no round for offsets that changed no row, so it is then asked to.
	targets = slices.Clone(targets)
	for i, target := range targets {
		r, err := h.find(ctx, target)
		if err != nil {
			return nil, nil, err
		}
		snapshot, at, err := r.pin(ctx, target.Least)
		if err != nil {
			return nil, nil, err
		}
		snapshot.Release()
		targets[i].Least = at
	}
	view, err := h.awaitView(ctx, targets[0].View)
	if err != nil {
		return nil, nil, err
	}
	now := view.Now()
	if at, covers := view.reaches(now, targets); covers {
		return now.Answer, at, now.Err
	} else if now.Err != nil && now.Sources == nil && view.isCurrent() {
		return nil, nil, peer.Unable(now.Err) // as for want of memory, which another server may have
	}
	return nil, nil, peer.NotNow("one of the view's tables has just changed")
}

// reaches returns the positions of a reading, if it is of the targets as they are defined now and as far as they ask.
func (view *keptView) reaches(now materialized.Reading, targets []peer.Target) (at []peer.Position, covers bool) {
	if len(targets) != len(view.inputs) {
		return nil, false
	}
	for i, in := range view.inputs {
		source := slices.IndexFunc(now.Sources, func(s materialized.Source) bool { return s.Definition == in.store.Definition() })
		if source < 0 || in.replica.shard != targets[i].Shard || !in.serves() {
			return nil, false
		}
		if at = append(at, peer.PositionOf(now.Sources[source].Cursors)); !at[i].Covers(targets[i].Least) {
			return nil, false
		}
	}
	return at, true
}

// findView returns a view that the host may be just about to start.
func (h *Host) findView(ctx context.Context, id string) (*keptView, error) {
	patient, cancel := context.WithTimeout(ctx, callPatience)
	defer cancel()
	for {
		now := h.views.kept.Load()
		if view := now.byID[id]; view != nil && view.isCurrent() {
			return view, nil
		}
		select {
		case <-now.outdated:
		case <-patient.Done():
			return nil, cmp.Or(ctx.Err(), errNoView)
		}
	}
}

// awaitView returns a view once it answers for all that its tables show now.
func (h *Host) awaitView(ctx context.Context, id string) (*keptView, error) {
	view, err := h.findView(ctx, id)
	if err != nil {
		return nil, err
	}
	patient, cancel := context.WithTimeout(ctx, callPatience)
	defer cancel()
	switch err := view.Await(patient); {
	case err == nil:
		return view, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case patient.Err() != nil:
		return nil, peer.Busy("it %s", view.Activity())
	}
	return nil, errNoView
}

// describeView carries out a request whose target is a view.
func (h *Host) describeView(ctx context.Context, request peer.Request) (reply peer.Reply, err error) {
	view, err := h.findView(ctx, request.Target.View)
	if err != nil {
		return reply, err
	}
	if request.Action == peer.Status {
		reply.View = view.Status()
		return reply, nil
	}
	if view.Status().State == materialized.Building {
		if view, err = h.awaitView(ctx, request.Target.View); err != nil {
			return reply, err
		}
	}
	answer := view.Latest()
	if answer == nil {
		return reply, peer.Unable(errNoView)
	}
	reply.Statistics, err = view.measurer.Statistics(answer).MarshalBinary()
	return reply, err
}
