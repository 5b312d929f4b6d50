package registry

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/gamay-db/gamay/internal/cluster/kv"
	"github.com/gamay-db/gamay/internal/cluster/state"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A peer is one process's hold on the cluster.
type peer struct {
	*Registry
	t      *testing.T
	ctx    context.Context
	client *kv.MemoryClient
}

func connect(t *testing.T, server *kv.Memory) *peer {
	client := server.Client()
	return connectThrough(t, client, client)
}

func connectThrough(t *testing.T, client *kv.MemoryClient, store kv.Store) *peer {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	r := must(Open(ctx, store, Options{Patience: time.Minute}))
	t.Cleanup(r.Close)
	return &peer{r, t, ctx, client}
}

func (p *peer) join(id string) *Session {
	s := must(p.Join(p.ctx, state.Member{ID: id, Roles: []state.Role{state.Server}}, 0))
	p.t.Cleanup(s.Close)
	return s
}

func (p *peer) await(what string, satisfied func(*View) bool) *View {
	p.t.Helper()
	v, err := p.Await(p.ctx, satisfied)
	if err != nil {
		p.t.Fatalf("waiting until %s: %v", what, err)
	}
	return v
}

func (p *peer) awaitProblem(words string) {
	p.t.Helper()
	for !strings.Contains(fmt.Sprint(p.Contact().Problem), words) {
		if !pause(p.ctx, time.Millisecond) {
			p.t.Fatalf("the problem is %v, want %q", p.Contact().Problem, words)
		}
	}
}

func (p *peer) store(change func(*Writes)) *View {
	return must(p.Update(p.ctx, func(_ *View, w *Writes) error {
		change(w)
		return nil
	}))
}

func count(v *View) int {
	n, _ := strconv.Atoi(v.Views["count"].Statement)
	return n
}

func increment(v *View, w *Writes) error {
	w.PutView("count", state.View{Statement: strconv.Itoa(count(v) + 1)})
	return nil
}

func TestUpdatesAreSerialThoughAnswersAreLost(t *testing.T) {
	server := kv.NewMemory()
	var all sync.WaitGroup
	for range 3 {
		p := connect(t, server)
		all.Go(func() {
			for i := range 10 { // too few for an id to leave the head
				p.client.LoseAnswers(i % 2)
				if _, err := p.Update(p.ctx, increment); err != nil {
					t.Error(err)
				}
			}
		})
	}
	all.Wait()
	if n := count(connect(t, server).View()); n != 30 {
		t.Errorf("30 updates counted to %d", n)
	}
}

// meddler runs a function in place of the next commit.
type meddler struct {
	kv.Store
	instead chan func(commit func()) error
}

func (m meddler) Commit(ctx context.Context, txn kv.Txn) (held bool, revision int64, err error) {
	commit := func() { held, revision, err = m.Store.Commit(ctx, txn) }
	select {
	case instead := <-m.instead:
		if err := instead(commit); err != nil {
			return false, 0, err
		}
	default:
		commit()
	}
	return held, revision, err
}

func connectMeddled(t *testing.T, server *kv.Memory) (*peer, chan<- func(commit func()) error) {
	client := server.Client()
	m := meddler{client, make(chan func(func()) error, 1)}
	return connectThrough(t, client, m), m.instead
}

func TestAWriteWithoutAnAnswerIsMadeOnceOrSaidToBeInDoubt(t *testing.T) {
	for _, c := range []struct {
		arrives bool
		others  int
		doubt   bool
	}{{true, 0, false}, {true, 3, false}, {false, 0, false}, {false, 3, false}, {true, keptUpdates, true}} {
		server := kv.NewMemory()
		p, instead := connectMeddled(t, server)
		other := connect(t, server)
		instead <- func(commit func()) error {
			if c.arrives {
				commit()
			}
			for range c.others {
				must(other.Update(other.ctx, increment))
			}
			return kv.ErrUnavailable
		}
		_, err := p.Update(p.ctx, increment)
		if n := count(must(p.Sync(p.ctx))); n != c.others+1 || (err != nil) != c.doubt || c.doubt && !strings.Contains(err.Error(), "may or may not") {
			t.Errorf("%+v: counted to %d, %v", c, n, err)
		}
	}
}

func TestWithoutEtcdTheViewStaysAndChangesAreRefused(t *testing.T) {
	server := kv.NewMemory()
	p, other := connect(t, server), connect(t, server)
	before := p.store(func(w *Writes) { w.PutSchema("old", []byte(`{"a":"<b>"}`)) })
	p.client.Cut()
	p.awaitProblem("does not answer")
	after := other.store(func(w *Writes) { w.DeleteSchema("old") })
	server.Compact()

	short, cancel := context.WithTimeout(p.ctx, 20*time.Millisecond)
	defer cancel()
	if _, err := p.Update(short, increment); !errors.Is(err, kv.ErrUnavailable) || !strings.Contains(err.Error(), "nothing was changed") {
		t.Errorf("got %v", err)
	}
	if p.View() != before {
		t.Error("the view has changed")
	}
	p.client.Mend()
	if v := must(p.AwaitRevision(p.ctx, after.Revision)); len(v.Catalog().Schemas) != 0 || p.Contact().Problem != nil {
		t.Errorf("afterwards: %v, %v", v.Schemas, p.Contact().Problem)
	}
	if got := string(before.Catalog().Schemas["old"]); got != `{"a":"<b>"}` {
		t.Errorf("the earlier view has %q", got)
	}
}

func TestWhatCannotBeReadNeverPassesForAbsent(t *testing.T) {
	for want, op := range map[string]kv.Op{
		"or any other":          {Kind: kv.DeletePrefix},
		"but the cluster other": {Key: clusterKey, Value: []byte(`{"format":1,"id":"other"}`)},
		"format version 2":      {Key: clusterKey, Value: []byte(`{"format":2,"id":"other"}`)},
		`"generations/g" in`:    {Key: generationsFolder + "g", Value: []byte(`{"id":"g"}`)},
		`"tables/t" in`:         {Key: tablesFolder + "t", Value: []byte(`{`)},
		"lacks its generation":  {Kind: kv.Delete, Key: generationsFolder + "g"},
	} {
		server := kv.NewMemory()
		p := connect(t, server)
		before := p.store(func(w *Writes) {
			w.PutGeneration(generation())
			w.PutTable("t", state.Table{Generation: "g"})
		})
		if _, _, err := server.Client().Commit(p.ctx, kv.Txn{Then: []kv.Op{op}}); err != nil {
			t.Fatal(err)
		}
		if p.awaitProblem(want); p.View() != before {
			t.Errorf("%s: the view has changed", want)
		}
		if _, err := Open(p.ctx, server.Client(), Options{ClusterID: before.Cluster.ID}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("at a start: got %v, want %q", err, want)
		}
	}
}

// switchable is a client whose etcd can be replaced behind its watch.
type switchable struct {
	kv.Store
	restored chan kv.Store
}

func (s switchable) current() kv.Store {
	store := <-s.restored
	s.restored <- store
	return store
}

func (s switchable) Get(ctx context.Context, key string) (kv.Entry, int64, error) {
	return s.current().Get(ctx, key)
}
func (s switchable) List(ctx context.Context) ([]kv.Entry, int64, error) {
	return s.current().List(ctx)
}

func (s switchable) Watch(ctx context.Context, after int64, changed func([]kv.Entry)) error {
	return s.current().Watch(ctx, after, changed)
}

func TestTheViewFollowsARestoredSnapshot(t *testing.T) {
	client, snapshot := kv.NewMemory().Client(), kv.NewMemory().Client()
	s := switchable{client, make(chan kv.Store, 1)}
	s.restored <- client
	p := connectThrough(t, client, s)
	if _, _, err := snapshot.Commit(p.ctx, kv.Txn{Then: []kv.Op{{Key: clusterKey, Value: encode(p.View().Cluster)}}}); err != nil {
		t.Fatal(err)
	}
	must(p.Update(p.ctx, increment))
	<-s.restored
	s.restored <- snapshot
	p.await("the update is undone", func(v *View) bool { return count(v) == 0 })
}
