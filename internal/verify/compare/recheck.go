package compare

import (
	"context"
	"maps"
	"slices"
	"time"
)

const (
	firstPause, longestPause = 20 * time.Millisecond, time.Second
	rowKeys                  = 200 // in one statement that reads values
)

// A watch is what has been seen of a suspect.
type watch struct {
	source, copied Digest  // at the latest look
	sourceStates   []int64 // every checksum that the source has shown
	sourceMoved    bool
	copyMoved      bool
	// stillSince is when the copy had first caught up with the state that both sides have kept since. It is zero if
	// it has not.
	stillSince time.Time
}

// watches are the suspects that are neither cleared nor convicted.
type watches map[Key]*watch

func (ws watches) keysWhere(holds func(*watch) bool) (keys []Key) {
	for key, w := range ws {
		if holds(w) {
			keys = append(keys, key)
		}
	}
	return keys
}

// recheck clears each key or makes a finding of it.
func (r *run) recheck(ctx context.Context, keys []Key) error {
	ws := watches{}
	for _, key := range keys {
		ws[key] = &watch{}
	}
	// The patience starts after a first look, which takes long if the keys are many.
	var deadline time.Time
	for pause := firstPause; len(ws) > 0; pause = min(2*pause, longestPause) {
		began := time.Now()
		if err := r.look(ctx, ws); err != nil {
			return err
		}
		if deadline.IsZero() {
			deadline = time.Now().Add(r.Settle + r.Patience)
		}
		if err := r.convict(ctx, ws, ws.keysWhere(func(w *watch) bool {
			return !w.stillSince.IsZero() && began.Sub(w.stillSince) > r.Settle
		})); err != nil {
			return err
		}
		if len(ws) == 0 || began.After(deadline) {
			break
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
	for key := range ws {
		r.report(Finding{Key: key, Kind: Unsettled})
	}
	return nil
}

// look reads the source, lets the copy catch up with that moment, and reads the copy.
func (r *run) look(ctx context.Context, ws watches) error {
	keys := slices.Collect(maps.Keys(ws))
	sourceList, err := lookUp(ctx, r.Source.Digests, keys)
	if err != nil {
		return err
	}
	caughtUp, err := r.Copy.CatchUp(ctx)
	if err != nil {
		return err
	}
	copyList, err := lookUp(ctx, r.Copy.Digests, keys)
	if err != nil {
		return err
	}
	source, copied, now := byKey(sourceList), byKey(copyList), time.Now()
	for key, w := range ws {
		if w.see(stateOf(source, key), stateOf(copied, key)); slices.Contains(w.sourceStates, w.copied.Checksum) {
			r.clear(ws, key)
		} else if caughtUp && w.stillSince.IsZero() {
			w.stillSince = now
		}
	}
	return r.clearByPast(ctx, ws)
}

// clearByPast is for a key that is rewritten all the time, and has moved on before the copy can be read. That the copy
// keeps up with it shows in the versions that it has replaced.
func (r *run) clearByPast(ctx context.Context, ws watches) error {
	var wanted []Digest
	for _, key := range ws.keysWhere(func(w *watch) bool { return w.sourceMoved && w.copyMoved }) {
		for _, checksum := range ws[key].sourceStates {
			wanted = append(wanted, Digest{Key: key, Checksum: checksum})
		}
	}
	past, err := lookUp(ctx, r.Copy.Past, wanted)
	for _, d := range past {
		if ws[d.Key] != nil {
			r.clear(ws, d.Key)
		}
	}
	return err
}

func (w *watch) see(source, copied Digest) {
	if w.sourceStates != nil && source != w.source {
		w.sourceMoved, w.stillSince = true, time.Time{}
	}
	if w.sourceStates != nil && copied != w.copied {
		w.copyMoved, w.stillSince = true, time.Time{}
	}
	if w.source, w.copied = source, copied; !slices.Contains(w.sourceStates, source.Checksum) {
		w.sourceStates = append(w.sourceStates, source.Checksum)
	}
}

func (r *run) clear(ws watches, key Key) {
	delete(ws, key)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.result.Cleared++
}

// convict reads the values of keys that have stood still. It reads the source last, so that a write which the copy has
// just followed cannot pass for a difference.
func (r *run) convict(ctx context.Context, ws watches, keys []Key) error {
	for some := range slices.Chunk(keys, rowKeys) {
		copyRows, err := r.Copy.Rows(ctx, some)
		if err != nil {
			return err
		}
		sourceRows, err := r.Source.Rows(ctx, some)
		if err != nil {
			return err
		}
		for _, key := range some {
			source, copied := rowOf(sourceRows, key), rowOf(copyRows, key)
			if w := ws[key]; source.Digest == w.source && copied.Digest == w.copied {
				delete(ws, key)
				r.judge(source, copied)
			}
		}
	}
	return nil
}

func rowOf(rows []Row, key Key) Row {
	if at := slices.IndexFunc(rows, func(row Row) bool { return row.Key == key }); at >= 0 {
		return rows[at]
	}
	return Row{Digest: Digest{Key: key, Checksum: absent}}
}

func (r *run) judge(source, copied Row) {
	switch {
	case r.excuses(source.Digest, copied.Digest):
	case source.Checksum == absent:
		r.report(Finding{Key: source.Key, Kind: Extra})
	case copied.Checksum == absent:
		r.report(Finding{Key: source.Key, Kind: Missing})
	default:
		if cells := r.Explain(source, copied); len(cells) > 0 {
			r.report(Finding{source.Key, Changed, cells})
			return
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.result.Respelled++
	}
}
