package registry

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/gamay-db/gamay/internal/cluster/kv"
)

// follow keeps the view current. After any fault it reads all keys again, which mends a compacted watch and an etcd
// that was restored from a snapshot alike.
func (r *Registry) follow() {
	for {
		err := r.watch()
		for wait := retryPause / 10; err != nil; wait = min(2*wait, time.Second) {
			if r.life.Err() != nil {
				return
			}
			if !errors.Is(err, kv.ErrCompacted) {
				r.noteContact(err)
			}
			pause(r.life, wait)
			err = r.load(r.life)
		}
	}
}

func (r *Registry) load(ctx context.Context) error {
	// A short question comes first, so that an etcd that is away is not waited for as long as a large cluster.
	if _, _, err := r.get(ctx, clusterKey); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, listPatience)
	defer cancel()
	entries, revision, err := r.store.List(ctx)
	if err != nil {
		return err
	}
	v, err := (&View{seen: revision}).with(entries)
	if err == nil {
		err = r.publish(v)
	}
	return err
}

func (r *Registry) publish(v *View) error {
	switch want := r.options.ClusterID; {
	case v.Cluster.ID == "":
		return fmt.Errorf("%w, %s, or any other; check its address and prefix, or restore it from a snapshot", ErrOtherCluster, want)
	case want != "" && v.Cluster.ID != want:
		return fmt.Errorf("%w, %s, but the cluster %s; check its address and prefix", ErrOtherCluster, want, v.Cluster.ID)
	}
	r.noteContact(nil)
	close(r.view.Swap(v).outdated)
	return nil
}

// watch applies changes until something is wrong.
func (r *Registry) watch() error {
	ctx, stop := context.WithCancelCause(r.life)
	var probing sync.WaitGroup
	probing.Go(func() { stop(r.probe(ctx)) })
	stop(r.store.Watch(ctx, r.View().seen, func(changes []kv.Entry) {
		if ctx.Err() != nil {
			return // some changes before these may have been refused
		}
		v, err := r.View().with(changes)
		if err == nil {
			err = r.publish(v)
		}
		if err != nil {
			stop(err)
		}
	}))
	probing.Wait()
	return context.Cause(ctx)
}

// probe returns once etcd does not answer, or is not where the watch says. A watch itself waits out both in silence.
func (r *Registry) probe(ctx context.Context) error {
	var expected int64
	for pause(ctx, probeEvery) {
		v := r.View()
		head, revision, err := r.get(ctx, headKey)
		switch {
		case err != nil:
			return err
		case revision < v.seen || head.Modified < v.Revision:
			return fmt.Errorf("etcd has gone back from revision %d to %d", v.seen, revision)
		case v.Revision < expected:
			return fmt.Errorf("%w: its changes do not arrive", kv.ErrUnavailable)
		}
		expected = head.Modified
	}
	return ctx.Err()
}

func (r *Registry) noteContact(problem error) {
	contact := r.Contact()
	switch {
	case problem == nil && contact.Problem == nil:
		return
	case problem == nil:
		r.log.Info("etcd answers", "after", time.Since(contact.Since).Round(time.Millisecond))
		contact.Since = time.Now()
	case contact.Problem == nil:
		contact.Since = time.Now()
		fallthrough
	case errors.Is(problem, kv.ErrUnavailable) != errors.Is(contact.Problem, kv.ErrUnavailable):
		r.log.Warn("cannot follow etcd, and changes are refused until that passes", "error", problem)
	}
	r.contact.Store(&Contact{problem, contact.Since})
}
