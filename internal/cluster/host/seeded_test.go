package host_test

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/replicatest"
	"github.com/gamay-db/gamay/internal/vfs"
)

var seeds = flag.Int("seeds", 2, "how many runs TestReplicasEqualTheModelWhateverHappens makes")

// A trial does random things to a replicated table, with at most one server out of order at a time.
type trial struct {
	*cluster
	t      *testing.T
	table  *spec
	random *rand.Rand
	model  map[int][2]int // n and era, by id
	n      int            // rises with every write
}

func TestReplicasEqualTheModelWhateverHappens(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			c, table := start(t, 3, spec{Shards: 1 + seed%2, Replication: 2})
			c.Lead()
			tr := &trial{cluster: c, t: t, table: table, random: rand.New(rand.NewPCG(uint64(seed), 7)), model: map[int][2]int{}}
			ctx, stop := context.WithCancel(t.Context())
			var watching sync.WaitGroup
			defer watching.Wait()
			defer stop()
			watching.Go(func() { tr.watch(ctx, c.NewBroker(replicatest.Patience)) })
			for range 8 {
				mend := tr.breakOne()
				for range 4 {
					tr.act()
				}
				mend()
				table.AwaitReady()
				tr.act()
			}
			tr.compareReplicas()
		})
	}
}

// watch fails if a query does, or if any key goes back to an earlier version or away.
func (tr *trial) watch(ctx context.Context, b *replicatest.Broker) {
	for seen := map[string]int{}; ctx.Err() == nil; {
		rows, err := b.Query("SELECT id, n FROM t")
		if err != nil {
			tr.t.Error(err)
			return
		}
		now := map[string]int{}
		for row := range strings.FieldsSeq(rows) {
			id, n, _ := strings.Cut(row, ",")
			now[id], _ = strconv.Atoi(n)
		}
		for id, n := range seen {
			if now[id] < n {
				tr.t.Errorf("key %s went back from version %d to %d", id, n, now[id])
				return
			}
		}
		seen = now
	}
}

func (tr *trial) breakOne() (mend func()) {
	s := tr.Servers[tr.random.IntN(len(tr.Servers))]
	gone := func() {
		tr.Await("the server is gone", func(v *registry.View) bool { return !v.IsPresent(s.ID) })
	}
	kind := tr.random.IntN(5)
	tr.t.Log("breaking", s.ID, "in way", kind)
	switch kind {
	case 0:
		s.Stop()
	case 1:
		s.Kill()
	case 2:
		s.Kill()
		s.Disk = vfs.NewMem()
	case 3:
		s.Etcd.Cut()
		s.Etcd.Expire()
		gone()
		return func() {
			s.Etcd.Mend()
			tr.Await("the server is back", func(v *registry.View) bool { return v.IsPresent(s.ID) })
		}
	case 4:
		_, err := tr.Control.Drain(tr.Context(), s.ID, true)
		tr.Check(err)
		return func() {
			awaitNoFiles(tr.cluster, s)
			_, err := tr.Control.Drain(tr.Context(), s.ID, false)
			tr.Check(err)
		}
	}
	gone()
	return s.Start
}

func (tr *trial) act() {
	tr.n++
	switch kind := tr.random.IntN(8); kind {
	case 0:
		tr.check() // so that the model knows under which config each row is read
		tr.table.Era += 1000
		tr.table.Update()
	case 1:
		tr.check()
		_, err := tr.Control.StartReload(tr.Context(), "t")
		tr.Check(err)
		for id, row := range tr.model {
			tr.model[id] = [2]int{row[0], row[0] + tr.table.Era}
		}
	case 2:
		tr.Check(tr.Control.Pause(tr.Context(), "t", ""))
		tr.put()
		tr.Check(tr.Control.Resume(tr.Context(), "t", nil))
	case 3:
		tr.Check(tr.Router.Table("t").Seal(tr.Context()))
	case 4:
		if id := 100 + tr.random.IntN(5); tr.table.Shards == 1 {
			tr.table.Push(fmt.Sprintf(`{"id":%d,"n":%d}`, id, tr.n))
			tr.model[id] = [2]int{tr.n, tr.n + tr.table.Era}
		}
	default:
		tr.put()
	}
}

func (tr *trial) put() {
	ids := tr.random.Perm(24)[:8]
	tr.table.Put(tr.n, ids...)
	for _, id := range ids {
		tr.model[id] = [2]int{tr.n, tr.n + tr.table.Era}
	}
}

func (tr *trial) rowsOf(shard int) string {
	var rows []string
	for _, id := range slices.Sorted(maps.Keys(tr.model)) {
		if shard < 0 || id%tr.table.Shards == shard {
			rows = append(rows, fmt.Sprintf("%d,%d,%d", id, tr.model[id][0], tr.model[id][1]))
		}
	}
	return strings.Join(rows, " ")
}

func (tr *trial) check() {
	tr.t.Helper()
	tr.Want(fresh+everything, tr.rowsOf(-1))
}

func (tr *trial) compareReplicas() {
	tr.check()
	for shard := range tr.table.Shards {
		tr.Eventually(func() error { // since the controller may still be moving them
			for _, s := range tr.table.Holders(shard) {
				rows, err := tr.Query(fmt.Sprint(fresh, on(s), "SET useShard=", shard, "; ", everything))
				if err != nil {
					return err
				} else if want := tr.rowsOf(shard); rows != want {
					tr.t.Fatalf("shard %d on %s\n got %s\nwant %s", shard, s.ID, rows, want)
				}
			}
			return nil
		})
	}
}
