package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"time"

	"github.com/gamay-db/gamay/internal/cluster/kv"
	"github.com/gamay-db/gamay/internal/cluster/state"
)

// defaultTTL is how long a member may be silent before it counts as absent.
const defaultTTL = 10 * time.Second

// A Session is a member's presence in the cluster. When its lease lapses it registers again, and writes its reports
// again. It is safe for concurrent use.
type Session struct {
	registry *Registry
	member   state.Member
	process  string
	ttl      time.Duration

	end     context.CancelFunc
	running sync.WaitGroup
	news    chan struct{} // holds a token while there may be reports to write

	mu      sync.Mutex
	lease   kv.Lease
	reports map[state.Shard][]byte
	unsent  map[state.Shard]bool
}

// Join registers a member, and ends the lease of an earlier process with its id. It waits for etcd until ctx ends.
// Whether the member is draining is the cluster's to say. A ttl of zero is defaultTTL.
func (r *Registry) Join(ctx context.Context, member state.Member, ttl time.Duration) (*Session, error) {
	s := &Session{
		registry: r, member: member, process: state.NewID(), ttl: cmp.Or(ttl, defaultTTL),
		news: make(chan struct{}, 1), reports: map[state.Shard][]byte{}, unsent: map[state.Shard]bool{},
	}
	for err := s.register(ctx, true); err != nil; err = s.register(ctx, true) {
		if !errors.Is(err, kv.ErrUnavailable) && !errors.Is(err, kv.ErrNoLease) || !pause(ctx, retryPause) {
			return nil, err
		}
	}
	life, end := context.WithCancel(r.life)
	s.end = end
	s.running.Go(func() { s.renew(life) })
	s.running.Go(func() { s.stayRegistered(life) })
	s.running.Go(func() { s.sendReports(life) })
	return s, nil
}

// ID returns the member's id.
func (s *Session) ID() string { return s.member.ID }

// Registry returns the registry that the session was made by.
func (s *Session) Registry() *Registry { return s.registry }

// Close ends the member's presence, reports and tenures at once, or leaves that to its lease if etcd is away.
func (s *Session) Close() {
	s.end()
	s.running.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = s.registry.store.Revoke(ctx, s.currentLease()) // it lapses by itself otherwise
}

func (s *Session) currentLease() kv.Lease {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lease
}

// register takes a new lease. Only a process that is starting may oust another, or two that were given copies of one
// data folder would oust each other for ever.
func (s *Session) register(ctx context.Context, oust bool) error {
	r, key := s.registry, presentFolder+s.member.ID
	ctx, cancel := context.WithTimeout(ctx, 2*callPatience)
	defer cancel()
	old, _, err := r.get(ctx, key)
	if err != nil {
		return err
	}
	if old.Exists() {
		if presence, _ := decode[state.Presence](old); presence.Process != s.process && !oust {
			return fmt.Errorf("another process runs as the member %s; each needs a data folder of its own", s.member.ID)
		}
		if err := r.store.Revoke(ctx, old.Lease); err != nil {
			return err
		}
	}
	lease, err := r.store.Grant(ctx, s.ttl)
	if err != nil {
		return err
	}
	s.mu.Lock()
	s.lease = lease
	s.mu.Unlock()
	_, err = r.Update(ctx, func(v *View, w *Writes) error {
		member := s.member
		if member.Draining = v.Members[member.ID].Draining; !reflect.DeepEqual(member, v.Members[member.ID]) {
			w.PutMember(member)
		}
		w.ops[key] = kv.Op{Key: key, Value: encode(state.Presence{Process: s.process, Since: time.Now().UTC()}), Lease: lease}
		return nil
	})
	s.resendReports() // even after an error, since the write may have been made
	return err
}

// renew keeps the lease alive. That it has lapsed shows in the view.
func (s *Session) renew(life context.Context) {
	for wait := s.ttl / 3; pause(life, wait); {
		ctx, cancel := context.WithTimeout(life, min(s.ttl/3, callPatience))
		if wait = s.ttl / 3; s.registry.store.Renew(ctx, s.currentLease()) != nil {
			wait = min(wait, 2*retryPause)
		} else {
			s.mendReports()
		}
		cancel()
	}
}

func (s *Session) stayRegistered(life context.Context) {
	r, said := s.registry, ""
	for {
		if _, err := r.Await(life, func(v *View) bool { return v.Present[s.member.ID].Process != s.process }); err != nil {
			return
		}
		err := s.register(life, false)
		if err == nil {
			r.log.Warn("the member's lease had lapsed, and it has registered again", "member", s.member.ID)
			said = ""
			continue
		}
		if !pause(life, 5*retryPause) {
			return
		}
		if !errors.Is(err, kv.ErrUnavailable) && err.Error() != said {
			r.log.Error("cannot register with the cluster", "member", s.member.ID, "error", err)
			said = err.Error()
		}
	}
}
