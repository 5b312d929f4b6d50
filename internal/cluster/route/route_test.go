package route_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"

	"github.com/gamay-db/gamay/internal/cluster/peer"
	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/replicatest"
	"github.com/gamay-db/gamay/internal/vfs"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type (
	cluster = replicatest.Cluster
	server  = replicatest.Server
	spec    = replicatest.Table
)

const (
	fresh = "SET waitForSource=true; "
	total = "SELECT count(*), sum(n) FROM t"
)

// start returns a table with the keys 0 to 7, in each of which n is 1.
func start(t *testing.T, servers int, table spec) (*cluster, *spec) {
	t.Parallel()
	c := replicatest.New(t, servers)
	table.Name = "t"
	created := c.Create(table)
	created.Put(1, 0, 1, 2, 3, 4, 5, 6, 7)
	c.Want(fresh+total, "8,8")
	t.Cleanup(func() {
		c.Eventually(func() error {
			used, _ := c.Engine.Memory()
			for _, s := range c.Servers {
				theirs, _ := s.Engine.Memory()
				used += theirs
			}
			if used > 0 {
				return fmt.Errorf("%d bytes are still charged to queries", used)
			}
			return nil
		})
	})
	return c, created
}

func on(s *server) string { return fmt.Sprintf("SET useServer='%s'; ", s.ID) }

// calls returns how many fragments were sent during some work.
func calls(c *cluster, work func()) (n int64) {
	for _, s := range c.Servers {
		n -= s.Queries.Load()
	}
	work()
	for _, s := range c.Servers {
		n += s.Queries.Load()
	}
	return n
}

// favourite makes a server the one that a table of one shard is read from next.
func favourite(c *cluster, s *server) *server {
	c.Rows(fresh + on(s) + total)
	return s
}

func TestAnotherReplicaAnswersForOneThatIsDead(t *testing.T) {
	c, _ := start(t, 2, spec{Shards: 2, Replication: 2})
	c.Servers[0].Kill()
	c.Want(total, "8,8")
	c.Servers[1].Kill()
	c.NewBroker(1).WantError(total, "no replica can answer for shard", "of table t", "server s0: ", "server s1: ")
}

func TestAnAnswerIsNeverPartial(t *testing.T) {
	c, table := start(t, 2, spec{Shards: 2})
	table.Holders(1)[0].Kill()
	c.NewBroker(1).WantError(total, "shard 1 of table t")
}

func TestAQueryWaitsForTheOnlyReplicaToComeBack(t *testing.T) {
	c, _ := start(t, 1, spec{})
	c.Servers[0].Kill()
	answered := make(chan string)
	go func() {
		rows, err := c.Query(total)
		answered <- fmt.Sprint(rows, " ", err)
	}()
	c.Eventually(func() error {
		if c.Router.Retries() == 0 {
			return errors.New("the query was not tried again")
		}
		return nil
	})
	c.Servers[0].Start()
	if got := <-answered; got != "8,8 <nil>" {
		t.Error(got)
	}
}

func TestASilentReplicaIsHedgedAndThenAvoided(t *testing.T) {
	c, _ := start(t, 2, spec{Replication: 2})
	frozen := favourite(c, c.Servers[0])
	frozen.Freeze()
	for c.Router.Hedges() == 0 {
		c.Want(total, "8,8")
	}
	c.Eventually(func() error { return c.NewBroker(1).Router.Table("t").Seal(c.Context()) })
	c.Servers[1].Freeze()
	c.NewBroker(1).WantError(total, "server s0: it has been silent", "server s1: it has been silent")
}

func TestTheQuerysOwnErrorIsNotTriedAgain(t *testing.T) {
	c, _ := start(t, 2, spec{Replication: 2})
	before := c.Router.Retries()
	c.WantError("SELECT CAST(CAST(id AS VARCHAR) || 'x' AS INT) FROM t", `x" as INT`)
	if retries := c.Router.Retries() - before; retries > 0 {
		t.Errorf("%d retries", retries)
	}
}

func TestAPanicFailsOneQuery(t *testing.T) {
	c, _ := start(t, 1, spec{})
	c.Servers[0].Intercept(func(context.Context, []peer.Target, func() error) error { panic("a mistake") })
	c.WantError(total, "a mistake")
	c.Servers[0].Intercept(nil)
	c.Want(total, "8,8")
}

func TestATimeoutEndsTheWorkOnTheServer(t *testing.T) {
	c, _ := start(t, 1, spec{})
	var began, ended atomic.Int32
	c.Servers[0].Intercept(func(ctx context.Context, _ []peer.Target, _ func() error) error {
		began.Add(1)
		defer ended.Add(1)
		if _, ok := ctx.Deadline(); !ok {
			t.Error("the call has no deadline")
		}
		<-ctx.Done()
		return ctx.Err()
	})
	for began.Load() == 0 {
		c.WantError("SET timeoutMs=50; "+total, "timed out after 50ms")
	}
	c.Eventually(func() error {
		if ended.Load() < began.Load() {
			return errors.New("the server is still at work")
		}
		return nil
	})
}

func TestNoAnswerGoesBackwards(t *testing.T) {
	c, table := start(t, 2, spec{Replication: 2})
	ahead, behind := c.Servers[0], favourite(c, c.Servers[1])
	stalled, release := context.WithCancel(t.Context())
	defer release()
	behind.Disk.SetHook(func(vfs.Op, string) error { <-stalled.Done(); return nil })
	table.Put(2, 0)
	c.Want(fresh+on(ahead)+total, "8,9")
	ahead.Kill()
	c.NewBroker(replicatest.Patience).Want(total, "8,8")
	c.WantError("SET timeoutMs=600; "+total, "timed out")
	release()
	c.Want(total, "8,9")
}

func TestATruncateNeverShowsInParts(t *testing.T) {
	c, table := start(t, 2, spec{Shards: 2})
	first, second := table.Holders(0)[0], table.Holders(1)[0]
	// Only the broker can tell the second shard, which answers before the first meets the truncate.
	first.Etcd.Cut()
	answered := make(chan struct{})
	second.Intercept(func(_ context.Context, _ []peer.Target, run func() error) error {
		defer second.Intercept(nil)
		defer close(answered)
		return run()
	})
	first.Intercept(func(ctx context.Context, targets []peer.Target, run func() error) error {
		first.Intercept(nil)
		<-answered
		table.Truncate()
		table.Put(5, 0)
		_, err := first.Host.Do(ctx, peer.Request{Action: peer.AwaitSource, Target: targets[0]})
		return errors.Join(err, run())
	})
	c.Want(total, "1,5")
}

func TestATruncateReachesEveryShardThroughTheCatalog(t *testing.T) {
	c, table := start(t, 2, spec{Shards: 2})
	table.Truncate()
	c.Await("the floor is raised", func(v *registry.View) bool { return v.GenerationOf("t").Floor.Known })
	c.Eventually(func() error {
		if rows := table.Holders(1)[0].Host.Replicas()[0].Status(t.Context()).Rows; rows > 0 {
			return fmt.Errorf("the other shard has %d rows", rows)
		}
		return nil
	})
}

func TestAKeyIsLookedUpWhereItWasFound(t *testing.T) {
	c, table := start(t, 2, spec{Shards: 4})
	for _, step := range []struct {
		query, rows string
		calls       int64
	}{
		{"SELECT id FROM t WHERE id = 5", "5", 4},
		{"SELECT id FROM t WHERE id = 5", "5", 1},
		{"SELECT count(*) FROM t WHERE id IN (5, 6)", "2", 4},
		{"SELECT count(*) FROM t WHERE id IN (5, 6)", "2", 2},
		{"SELECT id FROM t WHERE id = 99", "", 4},
	} {
		if got := calls(c, func() { c.Want(step.query, step.rows) }); got != step.calls {
			t.Errorf("%s took %d calls, not %d", step.query, got, step.calls)
		}
	}
	table.Truncate()
	c.Want(fresh+"SELECT id FROM t WHERE id = 5", "")
}

func TestAJoinRunsOnOneServerUntilNoneCanTakeIt(t *testing.T) {
	c, _ := start(t, 1, spec{})
	c.Create(spec{Name: "u"}).Put(3, 1, 2)
	const join = fresh + "SELECT count(*), sum(u.n) FROM t JOIN u ON t.id = u.id"
	c.Eventually(func() error { // on a busy machine the server may pass for silent
		if got := calls(c, func() { c.Want(join, "2,6") }); got != 1 {
			return fmt.Errorf("the join took %d calls", got)
		}
		return nil
	})
	c.Servers[0].Intercept(func(_ context.Context, targets []peer.Target, run func() error) error {
		if len(targets) > 1 {
			return peer.NotNow("one of them has moved")
		}
		return run()
	})
	c.Want(join, "2,6")
	if statistics := c.Router.Statistics(t.Context(), "nothing"); statistics != nil {
		t.Errorf("a table that does not exist has %+v", statistics)
	}
}

func TestStatisticsAreOfAllShardsAndNeverHoldAPlanUp(t *testing.T) {
	c, _ := start(t, 2, spec{Shards: 2})
	c.Eventually(func() error {
		if statistics := c.Router.Statistics(t.Context(), "t"); statistics == nil || statistics.Rows != 8 {
			return fmt.Errorf("the statistics are %+v", statistics)
		}
		return nil
	})
	c.Servers[0].Kill()
	if statistics := c.NewBroker(replicatest.Patience).Router.Statistics(t.Context(), "t"); statistics != nil {
		t.Errorf("one shard gave %+v", statistics)
	}
}

func TestBusyReplicasShareTheLoad(t *testing.T) {
	c, _ := start(t, 2, spec{Replication: 2})
	var arrived, asking sync.WaitGroup
	arrived.Add(2)
	entered := make(chan struct{}, 2)
	for _, s := range c.Servers {
		s.Intercept(func(_ context.Context, _ []peer.Target, run func() error) error {
			s.Intercept(nil)
			entered <- struct{}{}
			arrived.Done()
			arrived.Wait()
			return run()
		})
	}
	for range 2 {
		asking.Go(func() {
			if rows, err := c.Query(total); rows != "8,8" {
				t.Error(rows, err)
			}
		})
		<-entered
	}
	asking.Wait()
}

func TestMovesAndCleanStopsFailNoQuery(t *testing.T) {
	c, table := start(t, 2, spec{Shards: 2})
	c.Lead()
	ctx, stop := context.WithCancel(t.Context())
	var asking sync.WaitGroup
	defer asking.Wait()
	defer stop()
	asking.Go(func() {
		for ctx.Err() == nil {
			if rows, err := c.Query(total); rows != "8,8" {
				t.Error(rows, err)
				return
			}
		}
	})
	c.AddServer()
	for _, s := range c.Servers[:2] {
		_, err := c.Control.Drain(c.Context(), s.ID, true)
		c.Check(err)
		c.Await(s.ID+" is drained", func(v *registry.View) bool {
			shards := v.GenerationOf(table.Name).Shards
			return !shards[0].Has(s.ID) && !shards[1].Has(s.ID)
		})
		s.Stop()
	}
}

func TestAQueryCanBeConfined(t *testing.T) {
	c, table := start(t, 2, spec{Shards: 2})
	first := table.Holders(0)[0]
	c.Want(on(first)+"SET useShard=0; SELECT id FROM t ORDER BY id", "0 2 4 6")
	c.Want("SET useShard=1; SELECT id FROM t ORDER BY id", "1 3 5 7")
	c.WantError(on(first)+total, "shard 1 of table t", first.ID+" does not hold it")
	c.WantError("SET useServer='nobody'; "+total, `no member "nobody"`)
	c.WantError("SET useShard=2; "+total, "shards 0 to 1")
}

func TestAWaitThatTimesOutNamesItsCause(t *testing.T) {
	t.Parallel()
	c := replicatest.New(t, 1)
	c.Create(spec{Name: "t", Brokers: "127.0.0.1:1"})
	c.Eventually(func() error { // on a busy machine the cause may come too late
		if _, err := c.Query("SET timeoutMs=500; " + fresh + total); err == nil || !strings.Contains(err.Error(), "127.0.0.1:1") {
			return fmt.Errorf("the error is %w", err)
		}
		return nil
	})
}

func TestAReplicaThatCannotReachKafkaGivesWayToOneThatCan(t *testing.T) {
	c, table := start(t, 2, spec{Replication: 2})
	cutOff, other := favourite(c, c.Servers[0]), c.Servers[1]
	other.Stop()
	cutOff.Stop()
	cutOff.Rewrite = map[string]string{c.Kafka.ListenAddrs()[0]: "127.0.0.1:1"}
	cutOff.Start()
	shard := table.Generation().Shard(0)
	c.Await("it holds the lease, and says that it is held up", func(v *registry.View) bool {
		return v.Holders[shard].Member == cutOff.ID && table.Report(v, 0, cutOff).Problem != ""
	})
	other.Start()
	c.Await("the other holds the lease", func(v *registry.View) bool { return v.Holders[shard].Member == other.ID })
	table.Put(2, 0)
	c.Want(fresh+total, "8,9")
}
