package registry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/gamay-db/gamay/internal/cluster/kv"
	"github.com/gamay-db/gamay/internal/cluster/state"
)

// keptUpdates is how many ids the head lists. A member whose answer was lost looks for its own among them.
const keptUpdates = 32

// ErrDeposed is the error of a write under a tenure that is over.
var ErrDeposed = errors.New("the lease has passed to another member, or has lapsed")

// WouldWrite reports whether an update has anything to do in a view, without asking etcd.
func (v *View) WouldWrite(change func(*Writes)) bool {
	w := &Writes{ops: map[string]kv.Op{}}
	change(w)
	return len(w.ops) > 0
}

// Writes are the edits of one update. The last edit of a record is the one that counts.
type Writes struct {
	ops   map[string]kv.Op
	fence *kv.Condition
}

// Update lets change work out writes from a view, and makes them unless another update has come between. Then it
// calls change again. It returns a view that has the writes. An error of change, too, is from a view that was current.
//
// An error that matches kv.ErrUnavailable says whether the writes may have been made.
func (r *Registry) Update(ctx context.Context, change func(*View, *Writes) error) (*View, error) {
	if err := r.takeTurn(ctx); err != nil {
		return nil, unchanged(err)
	}
	defer func() { <-r.updating }()
	for {
		// Asking first keeps a write from being sent, and left in doubt, while etcd is plainly away.
		v, err := r.syncPatiently(ctx)
		if err != nil {
			return nil, unchanged(err)
		}
		w := &Writes{ops: map[string]kv.Op{}}
		if err := change(v, w); err != nil {
			return nil, err
		}
		if len(w.ops) == 0 {
			return v, nil
		}
		if next, err := r.write(ctx, v, w); next != nil || err != nil {
			return next, err
		}
	}
}

func unchanged(cause error) error { return fmt.Errorf("nothing was changed: %w", cause) }

func (r *Registry) takeTurn(ctx context.Context) error {
	select {
	case r.updating <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// syncPatiently waits out a short absence of etcd, such as an election. The absence counts from when it was first
// noticed, so that updates which queue up do not each wait in turn.
func (r *Registry) syncPatiently(ctx context.Context) (*View, error) {
	deadline := r.Contact().deadline(r.options.Patience)
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	for {
		v, err := r.View(), r.Contact().Problem
		if err == nil {
			v, err = r.Sync(ctx)
		}
		if err == nil || !pause(ctx, retryPause/10) {
			return v, err
		}
	}
}

// write returns neither a view nor an error if another update came first.
func (r *Registry) write(ctx context.Context, v *View, w *Writes) (*View, error) {
	id := state.NewID()
	txn := w.txn(v, id)
	held, revision, err := r.commit(ctx, txn)
	if errors.Is(err, kv.ErrUnavailable) {
		if held, revision, err = r.settle(ctx, v, txn, id); err != nil {
			return nil, fmt.Errorf("the change may or may not have been stored: %w", err)
		}
	}
	switch {
	case err != nil:
		return nil, unchanged(err)
	case held:
		next, err := r.catchUp(ctx, revision)
		if err != nil {
			return nil, fmt.Errorf("the change is stored, but %w", err)
		}
		return next, nil
	case w.fence != nil:
		if tenure, _, err := r.get(ctx, w.fence.Key); err == nil && tenure.Modified != w.fence.Modified {
			return nil, ErrDeposed
		}
	}
	if head, _, err := r.get(ctx, headKey); err == nil && head.Modified <= v.Revision {
		pause(ctx, retryPause) // etcd has gone back, and the view is about to follow
	}
	return nil, nil
}

// settle finds out what became of a write that had no answer. Sending it again is safe, since both copies depend on
// the same head, and afterwards the first can no longer take effect.
func (r *Registry) settle(ctx context.Context, v *View, txn kv.Txn, id string) (held bool, revision int64, err error) {
	ctx, cancel := context.WithTimeout(ctx, r.options.Patience)
	defer cancel()
	for {
		var head kv.Entry
		if held, revision, err = r.commit(ctx, txn); held {
			return true, revision, nil
		} else if err == nil {
			head, _, err = r.get(ctx, headKey)
		}
		if err == nil {
			return findUpdate(head, v, id)
		}
		if !pause(ctx, retryPause) {
			return false, 0, err
		}
	}
}

func findUpdate(head kv.Entry, before *View, id string) (found bool, revision int64, err error) {
	ids, err := decode[[]string](head)
	switch {
	case err != nil || slices.Contains(ids, id):
		return err == nil, head.Modified, err
	case len(ids) < keptUpdates || len(before.updates) > 0 && slices.Contains(ids, before.updates[len(before.updates)-1]):
		return false, 0, nil
	}
	return false, 0, fmt.Errorf("%w in time, and many changes have been made since", kv.ErrUnavailable)
}

func (w *Writes) txn(v *View, id string) kv.Txn {
	txn := kv.Txn{If: []kv.Condition{{Key: headKey, Modified: v.Revision}, {Key: clusterKey, Modified: v.founded}}, Then: slices.Collect(maps.Values(w.ops))}
	if w.fence != nil {
		txn.If = append(txn.If, *w.fence)
	}
	ids := slices.Concat(v.updates[max(0, len(v.updates)+1-keptUpdates):], []string{id})
	txn.Then = append(txn.Then, kv.Op{Key: headKey, Value: encode(ids)})
	return txn
}

func (w *Writes) put(key string, value []byte) { w.ops[key] = kv.Op{Key: key, Value: value} }
func (w *Writes) remove(key string)            { w.ops[key] = kv.Op{Kind: kv.Delete, Key: key} }

// AsController makes the update fail with ErrDeposed unless the controller of a term is still in office.
func (w *Writes) AsController(term state.Term) {
	w.fence = &kv.Condition{Key: controllerKey, Modified: int64(term)}
}

// IsHalfFull reports whether an update that could go on should leave the rest to another.
func (w *Writes) IsHalfFull() bool {
	bytes := 0
	for _, op := range w.ops {
		bytes += len(op.Value)
	}
	return len(w.ops) >= kv.MaxOps/2 || bytes >= kv.MaxBytes/4
}

// PutSchema stores a schema.
func (w *Writes) PutSchema(name string, text json.RawMessage) {
	w.put(schemasFolder+name, encode(text))
}

// DeleteSchema removes a schema.
func (w *Writes) DeleteSchema(name string) { w.remove(schemasFolder + name) }

// PutTable stores a table.
func (w *Writes) PutTable(name string, table state.Table) { w.put(tablesFolder+name, encode(table)) }

// DeleteTable removes a table, but not its generations.
func (w *Writes) DeleteTable(name string) { w.remove(tablesFolder + name) }

// PutView stores a view.
func (w *Writes) PutView(name string, view state.View) { w.put(viewsFolder+name, encode(view)) }

// DeleteView removes a view.
func (w *Writes) DeleteView(name string) { w.remove(viewsFolder + name) }

// PutGeneration stores a generation as it is now.
func (w *Writes) PutGeneration(g *state.Generation) {
	w.put(generationsFolder+g.ID, encode(g.Packed()))
}

// DropGeneration removes a generation with the records of its shards, and leaves word to clean up after it.
func (w *Writes) DropGeneration(g *state.Generation) {
	w.remove(generationsFolder + g.ID)
	for _, folder := range []string{checkpointsFolder, holdersFolder, reportsFolder} {
		prefix := folder + g.ID + "/"
		w.ops[prefix] = kv.Op{Kind: kv.DeletePrefix, Key: prefix}
	}
	w.PutDropped(g.ID, state.Dropped{Table: g.Table})
}

// PutDropped notes how far the clean-up of a generation has come.
func (w *Writes) PutDropped(id string, dropped state.Dropped) {
	w.put(droppedFolder+id, encode(dropped))
}

// DeleteDropped forgets a generation of which nothing is left.
func (w *Writes) DeleteDropped(id string) { w.remove(droppedFolder + id) }

// PutMember stores a member.
func (w *Writes) PutMember(member state.Member) { w.put(membersFolder+member.ID, encode(member)) }

// DeleteMember forgets a member.
func (w *Writes) DeleteMember(id string) { w.remove(membersFolder + id) }
