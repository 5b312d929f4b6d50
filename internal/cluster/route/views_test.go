package route_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gamay-db/gamay/internal/cluster/peer"
	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/replicatest"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/materialized"
	"github.com/gamay-db/gamay/internal/schema"
)

const (
	createPairs = "CREATE MATERIALIZED VIEW pairs AS SELECT b.n AS kind, count(*) AS keys, sum(a.n) AS total FROM a JOIN b ON a.id = b.id GROUP BY b.n"
	caughtUp    = "SET waitForSource=true; "
)

// awaitBuilt waits until a view is on so many servers, and is built on each.
func awaitBuilt(c *replicatest.Cluster, name string, copies int) (homes []string) {
	c.Await(fmt.Sprint(name, " has ", copies, " copies"), func(v *registry.View) bool {
		homes = v.HomesOf(v.Views[name])
		return len(homes) == copies && !slices.ContainsFunc(homes, func(id string) bool { return v.ReportOn(v.Views[name], id).Phase != state.Ready })
	})
	return homes
}

func serverOf(c *replicatest.Cluster, id string) *replicatest.Server {
	return c.Servers[slices.IndexFunc(c.Servers, func(s *replicatest.Server) bool { return s.ID == id })]
}

func TestAViewBringsItsTablesTogetherAndIsReadLikeOne(t *testing.T) {
	t.Parallel()
	c := replicatest.New(t, 1)
	a := c.Create(replicatest.Table{Name: "a"})
	c.AddServer()
	wide := c.Create(replicatest.Table{Name: "wide", Shards: 2})
	_, err := c.Control.Drain(c.Context(), "s0", true)
	c.Check(err)
	b := c.Create(replicatest.Table{Name: "b"})
	_, err = c.Control.Drain(c.Context(), "s0", false)
	c.Check(err)
	a.Put(10, 1, 2, 3)
	b.Put(7, 1, 2)
	wide.Put(5, 2, 7)

	c.Rows(createPairs)
	if status, _ := c.Router.ViewStatus(c.Context(), "pairs"); status.State != materialized.Building || !strings.Contains(status.Problem, "together") {
		t.Errorf("with its tables apart: %+v", status)
	}
	c.Lead()
	c.Want(caughtUp+"SELECT * FROM pairs", "7,2,20")
	a.Put(11, 2)
	b.Put(8, 3)
	c.Want(caughtUp+"SELECT total FROM pairs WHERE kind = 7", "21")
	c.Want("SELECT p.kind, b.id FROM pairs p JOIN b ON b.n = p.kind ORDER BY b.id", "7,1 7,2 8,3")
	c.Want(caughtUp+"SELECT p.keys, w.n FROM pairs p JOIN wide w ON w.id = p.kind", "2,5")
	c.Rows("CREATE MATERIALIZED VIEW ids AS SELECT id FROM a WHERE n = 10")
	c.Want("SELECT i.id FROM pairs p JOIN ids i ON i.id = p.keys", "1")
	c.Rows("CREATE OR REPLACE MATERIALIZED VIEW ids AS SELECT id FROM a WHERE n = 11")
	c.Want("SELECT id FROM ids", "2")
	if measured := c.Router.Statistics(c.Context(), "missing"); measured != nil {
		t.Errorf("a view that is not there has %+v", measured)
	}
	c.Eventually(func() error {
		if c.Router.Statistics(c.Context(), "pairs") == nil {
			return errors.New("the view has no statistics")
		}
		return nil
	})

	c.Rows("DROP VIEW ids")
	c.Rows("DROP MATERIALIZED VIEW pairs")
	c.Eventually(func() error {
		for _, s := range c.Servers {
			if used, _ := s.Host.Views().Memory(); used != 0 || len(s.Host.Views().All()) > 0 {
				return fmt.Errorf("%s holds %d bytes of views", s.ID, used)
			}
		}
		return nil
	})
	c.Await("no view is reported", func(v *registry.View) bool {
		for replica := range v.Reports {
			if v.Generations[replica.Generation] == nil {
				return false
			}
		}
		return true
	})
}

func TestAViewAndShardsExcludeEachOther(t *testing.T) {
	t.Parallel()
	c := replicatest.New(t, 2)
	c.Create(replicatest.Table{Name: "wide", Shards: 2})
	c.WantError("CREATE MATERIALIZED VIEW v AS SELECT id FROM wide", "the table wide is spread over 2 shards", "rebuild")
	c.Create(replicatest.Table{Name: "a"})
	c.WantError("CREATE MATERIALIZED VIEW v AS SELECT id FROM a ORDER BY id", "ORDER BY")
	c.Rows("CREATE MATERIALIZED VIEW v AS SELECT id FROM a")
	text := strings.Replace(string(c.Registry.View().Tables["a"].Config), `"shards":1`, `"shards":2`, 1)
	config, err := schema.ParseTable([]byte(text))
	c.Check(err)
	if err := c.Control.Store(c.Context(), define.UpdateTable(config)); err == nil || !strings.Contains(err.Error(), "the materialized view v needs all of it") {
		t.Errorf("more shards under a view: %v", err)
	}
}

func TestAViewFollowsWhatHappensToItsTable(t *testing.T) {
	t.Parallel()
	c := replicatest.New(t, 3)
	c.Lead()
	a := c.Create(replicatest.Table{Name: "a", Replication: 2, AutoAddColumns: true})
	a.Put(1, 1)
	c.Rows("CREATE MATERIALIZED VIEW v AS SELECT * FROM a")
	c.Want(caughtUp+"SELECT * FROM v", "1,1,1")

	a.Era = 100
	a.Update()
	a.PutRow(2, `{"id":2,"n":2,"added":5}`)
	c.Want(caughtUp+"SELECT era, added FROM v WHERE id = 2", "102,5")

	c.Check(c.Control.StartRebuild(c.Context(), "a", false))
	c.Await("the table is rebuilt", func(v *registry.View) bool { return v.Tables["a"].Rebuild.Done })
	c.Want("SELECT era FROM v ORDER BY id", "101 102")
	a.Truncate()
	c.Want(caughtUp+"SELECT count(*) FROM v", "0")

	stored := c.Registry.View().Tables["a"].Config
	c.Check(c.Control.DeleteTable(c.Context(), "a"))
	c.WantError(caughtUp+"SELECT * FROM v", `in materialized view "v": there is no table "a"`)
	config, err := schema.ParseTable(stored)
	c.Check(err)
	c.Check(c.Control.Store(c.Context(), define.CreateTable(config)))
	a.Put(3, 3)
	c.Want(caughtUp+"SELECT id FROM v", "3")
	awaitBuilt(c, "v", 2)
}

func TestAViewNeverAnswersFromBeforeItsLastAnswer(t *testing.T) {
	t.Parallel()
	c := replicatest.New(t, 2)
	a := c.Create(replicatest.Table{Name: "a", Replication: 2})
	a.Put(1, 1)
	c.Rows("CREATE MATERIALIZED VIEW v AS SELECT max(n) AS n FROM a")
	c.Want(caughtUp+"SET useServer='s1'; SELECT n FROM v", "1")
	lagging := c.Servers[1]
	lagging.Stop()
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	c.Check(err)
	defer silent.Close()
	lagging.Rewrite = map[string]string{c.Kafka.ListenAddrs()[0]: silent.Addr().String()}
	lagging.Start()

	a.Put(2, 1)
	b := c.NewBroker(time.Second)
	c.Want("SET useServer='s1'; SELECT n FROM v", "1")
	b.Want(caughtUp+"SET useServer='s0'; SELECT n FROM v", "2")
	c.Servers[0].Kill()
	b.WantError("SELECT n FROM v", "the materialized view v", "server s1: it is behind an earlier answer")
}

func TestAQueryWaitsForAViewThatIsBeingBuiltAsLongAsItMay(t *testing.T) {
	t.Parallel()
	c := replicatest.New(t, 1)
	c.Create(replicatest.Table{Name: "a"}).Put(1, 1)
	c.Rows("CREATE MATERIALIZED VIEW v AS SELECT id FROM a")
	c.Want(caughtUp+"SELECT id FROM v", "1")
	var declines atomic.Int64
	c.Servers[0].Intercept(func(_ context.Context, _ []peer.Target, run func() error) error {
		if declines.Add(-1) >= 0 {
			return peer.Busy("it is still being built (40%%)")
		}
		return run()
	})
	impatient := c.NewBroker(time.Nanosecond)
	declines.Store(4)
	c.Eventually(func() error { // a busy machine may make the server seem silent
		_, err := impatient.Query("SELECT id FROM v")
		if err != nil && strings.Contains(err.Error(), "being built") {
			t.Fatal(err)
		}
		return err
	})
	declines.Store(1 << 30)
	c.Eventually(func() error {
		const want = "time ran out while it waited for the materialized view v: server s0: it is still being built (40%)"
		if _, err := c.Query("SET timeoutMs=200; SELECT id FROM v"); err == nil || !strings.Contains(err.Error(), want) {
			return fmt.Errorf("got %w, want %q", err, want)
		}
		return nil
	})
}

func TestAViewFailsWithItsRowAndRecovers(t *testing.T) {
	t.Parallel()
	c := replicatest.New(t, 2)
	a := c.Create(replicatest.Table{Name: "a", Replication: 2})
	a.Put(5, 1)
	c.Rows("CREATE MATERIALIZED VIEW v AS SELECT CAST(CASE WHEN n = 5 THEN 'five' ELSE '6' END AS INT) AS x FROM a")
	c.WantError(caughtUp+"SELECT x FROM v", `in materialized view "v"`, "five")
	a.Put(6, 1)
	c.Want(caughtUp+"SELECT x FROM v", "6")
}

func TestAViewOverAnOfflineTable(t *testing.T) {
	t.Parallel()
	c := replicatest.New(t, 1)
	columns, errSchema := schema.ParseSchema([]byte(`{"schemaName":"t","dimensionFieldSpecs":[{"name":"id","dataType":"INT"}]}`))
	config, errConfig := schema.ParseTable([]byte(`{"tableName":"t","tableType":"OFFLINE"}`))
	c.Check(errors.Join(errSchema, errConfig))
	c.Check(c.Control.Store(c.Context(), define.CreateConfigs(define.Configs{Schema: columns, Tables: []*schema.Table{config}})))
	c.Rows("CREATE MATERIALIZED VIEW v AS SELECT count(*) AS n FROM t")
	c.Want("SELECT n FROM v", "0")
	_, _, err := c.Router.Table("t_OFFLINE").Push(c.Context(), strings.NewReader(`{"id":1}`), ingest.PushOptions{})
	c.Check(err)
	c.NewBroker(replicatest.Patience).Want(caughtUp+"SELECT n FROM v", "1")
}

func TestAViewWithoutMemoryIsReadElsewhereAndHoldsUpAMove(t *testing.T) {
	t.Parallel()
	c := replicatest.New(t, 1)
	c.Lead()
	a := c.Create(replicatest.Table{Name: "a"})
	a.Put(1, 1, 2)
	c.Rows("CREATE MATERIALIZED VIEW v AS SELECT id FROM a")
	awaitBuilt(c, "v", 1)
	small := c.AddServer()
	small.Stop()
	small.ViewMemory = 1
	small.Start()
	_, err := c.Control.Drain(c.Context(), "s0", true)
	c.Check(err)
	c.Await("the view has failed on the new server", func(v *registry.View) bool { return v.ReportOn(v.Views["v"], small.ID).Phase == state.Failed })
	c.WantError("SET useServer='s1'; SELECT * FROM v", "ran out of memory", "--view-memory")
	c.Want(caughtUp+"SELECT count(*) FROM v", "2")

	small.Stop()
	small.ViewMemory = 0
	small.Start()
	c.Await("the table has moved", func(v *registry.View) bool { return !v.GenerationOf("a").Shards[0].Has("s0") })
	c.Want("SELECT count(*) FROM v", "2")
}

func TestAViewAnswersThroughAKillADrainAndANewServer(t *testing.T) {
	t.Parallel()
	c := replicatest.New(t, 3)
	c.Lead()
	a, b := c.Create(replicatest.Table{Name: "a", Replication: 2}), c.Create(replicatest.Table{Name: "b", Replication: 2})
	a.Put(0, 0, 1, 2, 3)
	b.Put(7, 0, 1, 2, 3)
	c.Rows(createPairs)
	c.Rows(caughtUp + "SELECT * FROM pairs")

	var stopped atomic.Bool
	var answers atomic.Int64
	var traffic sync.WaitGroup
	stop := func() {
		stopped.Store(true)
		traffic.Wait()
	}
	defer stop()
	written := 0
	traffic.Go(func() {
		for ; !stopped.Load(); time.Sleep(2 * time.Millisecond) {
			written++
			a.Put(written, 0, 1, 2, 3)
		}
	})
	traffic.Go(func() {
		for last := 0.0; !stopped.Load(); answers.Add(1) {
			var total float64
			rows, err := c.Query("SELECT keys, total FROM pairs")
			if _, wrong := fmt.Sscanf(rows, "4,%g", &total); err != nil || wrong != nil || total < last {
				t.Errorf("after %v came %q: %v", last, rows, err)
			}
			last = total
			time.Sleep(time.Millisecond)
		}
	})
	settle := func() []string {
		homes, seen := awaitBuilt(c, "pairs", 2), answers.Load()
		c.Eventually(func() error {
			if answers.Load() < seen+20 {
				return errors.New("no answers come")
			}
			return nil
		})
		return homes
	}
	victim := serverOf(c, settle()[0])
	victim.Kill()
	c.Rows(caughtUp + "SELECT * FROM pairs")
	victim.Start()
	for _, id := range settle() {
		c.AddServer()
		_, err := c.Control.Drain(c.Context(), id, true)
		c.Check(err)
		c.Await(id+" is drained", func(v *registry.View) bool {
			return !v.GenerationOf("a").Shards[0].Has(id) && !v.GenerationOf("b").Shards[0].Has(id)
		})
		settle()
	}
	lost := serverOf(c, settle()[1])
	lost.Kill()
	c.Await("it is absent", func(v *registry.View) bool { return !v.IsPresent(lost.ID) })
	_, err := c.Control.Remove(c.Context(), lost.ID, false)
	c.Check(err)
	homes := settle()
	stop()
	for _, id := range homes {
		c.Want(fmt.Sprintf("%sSET useServer='%s'; SELECT keys, CAST(total AS BIGINT) FROM pairs", caughtUp, id), fmt.Sprint("4,", 4*written))
	}
}
