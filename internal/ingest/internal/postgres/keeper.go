package postgres

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/pg"
)

const (
	surveyEvery, surveyPatience = 5 * time.Second, 30 * time.Second
	retryAfter                  = time.Second
	// gatherFor lets tables that are created one after another share a snapshot.
	gatherFor = 200 * time.Millisecond
)

// A keeper is the goroutine that runs a mirror from one halt to the next.
type keeper struct {
	*mirror
	conn     *pg.Conn
	stream   *stream
	streamAt time.Time // no stream starts before
}

func (k *keeper) run(ctx context.Context) {
	defer func() {
		k.stream.stop()
		k.conn.Close()
	}()
	if len(k.roll().pending) > 0 {
		select {
		case <-time.After(gatherFor):
		case <-ctx.Done():
			return
		}
	}
	for {
		began := time.Now()
		again, err := k.step(ctx)
		if ctx.Err() != nil {
			return
		}
		if k.note(&k.problem, err); err != nil {
			k.conn.Close()
			k.conn, again = nil, retryAfter
		}
		k.update(func() { k.triedAt = began })
		var ended chan struct{}
		if k.stream != nil {
			ended = k.stream.done
		}
		select {
		case <-ended:
			k.noteStream(k.stream.err)
			k.setStream(nil)
			k.streamAt = time.Now().Add(retryAfter)
		case <-k.wake:
		case <-time.After(again):
		case <-ctx.Done():
			return
		}
	}
}

func (k *keeper) setStream(s *stream) {
	k.stream.stop()
	k.stream = s
}

// step looks at the source and does what is due. It returns when to look again.
func (k *keeper) step(ctx context.Context) (again time.Duration, err error) {
	defer bug.Contain(&err)
	ctx, cancel := context.WithTimeout(ctx, surveyPatience)
	defer cancel()
	source, err := k.source()
	if err == nil && k.conn == nil {
		k.conn, err = source.address.Connect(ctx)
	}
	if err != nil {
		return 0, err
	}
	r := k.roll()
	seen, err := k.look(ctx, source, &r)
	if err != nil {
		return 0, err
	}
	if again = surveyEvery; !r.paused {
		again = k.streamTo(source, r.ready)
	}
	if r.copying {
		return again, nil
	}
	if seen.slot != nil && len(r.ready) == 0 && !r.absent { // it would keep the log for nobody
		if err := dropSlot(ctx, k.conn, source.slot); err != nil {
			return 0, err
		}
		seen.slot = nil
	}
	if len(r.pending) > 0 && !r.paused {
		k.startJob(source, r.pending, seen.slot == nil)
	} else if !r.absent {
		k.unpublishOthers(ctx, source, &seen, r.ready)
	}
	return again, nil
}

// streamTo sees to it that a stream runs for just these members. It returns when to look again.
func (k *keeper) streamTo(source source, ready []*Member) time.Duration {
	if k.stream == nil || !slices.Equal(k.stream.members, ready) {
		if k.setStream(nil); len(ready) == 0 {
			k.noteStream(nil)
		} else if wait := time.Until(k.streamAt); wait > 0 {
			return wait
		} else {
			k.setStream(k.startStream(source, ready))
		}
	}
	return surveyEvery
}

// source returns what the members agree on. They differ for a moment while their configs are changed one by one.
func (k *keeper) source() (source, error) {
	first := k.members[0]
	for _, t := range k.members {
		if !SameSource(&first.config, &t.config) {
			return source{}, errors.New("the mirror waits until tables " + first.name() + " and " + t.name() + " have the same url and password")
		}
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	return sourceOf(&first.config, k.slot), nil
}

// A roll is how the members stood before a survey began.
type roll struct {
	ready, pending          []*Member // with a snapshot and no gap; due for a snapshot
	paused, absent, copying bool
}

func (k *keeper) roll() (r roll) {
	k.mu.Lock()
	free := slices.DeleteFunc(slices.Clone(k.members), func(t *Member) bool {
		return t.gap != nil || t.Store.Err() != nil || k.isCopyingLocked(t) || time.Now().Before(t.retryAt) && t.Store.Cut().At == 0
	})
	// This comes second, so that a table which fails just now is never missing from both.
	r.paused, r.absent, r.copying = k.pauseLocked() != nil, k.absentLocked() != "", k.job != nil
	k.mu.Unlock()
	for _, t := range free {
		if t.progress().through > 0 {
			r.ready = append(r.ready, t)
		} else {
			r.pending = append(r.pending, t)
		}
	}
	return r
}
