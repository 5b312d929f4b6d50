package host_test

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/replicatest"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/vfs"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type (
	cluster = replicatest.Cluster
	server  = replicatest.Server
	spec    = replicatest.Table
)

func start(t *testing.T, servers int, table spec) (*cluster, *spec) {
	t.Parallel()
	c := replicatest.New(t, servers)
	table.Name = "t"
	return c, c.Create(table)
}

const (
	everything = "SELECT id, n, era FROM t ORDER BY id"
	fresh      = "SET waitForSource=true; "
)

// wantEverywhere checks a table of one shard on each of its running servers.
func wantEverywhere(t *testing.T, c *cluster, table *spec, rows string) {
	t.Helper()
	table.AwaitReady()
	for _, s := range table.Holders(0) {
		if s.IsRunning() {
			c.Want(fresh+on(s)+everything, rows)
		}
	}
}

func on(s *server) string { return fmt.Sprintf("SET useServer='%s'; ", s.ID) }

func awaitReport(t *testing.T, c *cluster, table *spec, s *server, phase state.Phase, problem string) {
	t.Helper()
	c.Await(fmt.Sprintf("%s is %s with %q", s.ID, phase, problem), func(v *registry.View) bool {
		report := table.Report(v, 0, s)
		return report.Phase == phase && strings.Contains(report.Problem, problem)
	})
}

// files returns the paths of all files under a folder.
func files(disk *vfs.Mem, dir string) (paths []string) {
	names, _ := disk.List(dir)
	for _, name := range names {
		if _, err := disk.List(path.Join(dir, name)); err == nil {
			paths = append(paths, files(disk, path.Join(dir, name))...)
		} else {
			paths = append(paths, path.Join(dir, name))
		}
	}
	return paths
}

func filesLike(s *server, suffix string) []string {
	return slices.DeleteFunc(files(s.Disk, replicatest.Dir), func(name string) bool { return !strings.HasSuffix(name, suffix) })
}

func rewrite(c *cluster, s *server, name string, change func([]byte) []byte) {
	data, err := s.Disk.ReadFile(name)
	c.Check(err)
	c.Check(vfs.WriteSynced(s.Disk, name, func(w io.Writer) error {
		_, err := w.Write(change(data))
		return err
	}))
}

func awaitNoFiles(c *cluster, s *server) {
	c.Eventually(func() error {
		if left := files(s.Disk, replicatest.Dir); len(left) > 0 {
			return fmt.Errorf("%s still has %q", s.ID, left)
		}
		return nil
	})
}

func TestReplicasHoldTheStreamAndThePushes(t *testing.T) {
	c, table := start(t, 2, spec{Replication: 2})
	table.Put(1, 1, 2)
	if accepted, rejected := table.Push(`{"id":3,"n":5} {"n":6}`); accepted != 1 || rejected != 1 {
		t.Errorf("accepted %d and rejected %d", accepted, rejected)
	}
	wantEverywhere(t, c, table, "1,1,1 2,1,1 3,5,5")
	c.Await("the report names the topic", func(v *registry.View) bool { return table.Report(v, 0, c.Servers[0]).Topic == "t" })
	replicas := c.Servers[0].Host.Replicas()
	if status := replicas[0].Status(t.Context()); len(replicas) != 1 || status.Rows != 3 || status.Rejected != 1 {
		t.Errorf("%d replicas, and the first has the status %+v", len(replicas), status)
	}
}

func TestARestartedServerAnswersFromItsDiskWithoutKafkaOrTheStore(t *testing.T) {
	c, table := start(t, 1, spec{})
	table.Put(1, 1, 2)
	wantEverywhere(t, c, table, "1,1,1 2,1,1")
	c.Servers[0].Kill()
	c.Kafka.Close()
	c.Store.Away.Store(true)
	c.Servers[0].Start()
	c.NewBroker(replicatest.Patience).Want(everything, "1,1,1 2,1,1")
}

func TestATableWhoseKafkaWasNeverThereCanBeMovedAndMended(t *testing.T) {
	c, table := start(t, 1, spec{Brokers: "127.0.0.1:1"})
	c.Lead()
	table.Push(`{"id":5,"n":1}`)
	c.AddServer()
	_, err := c.Control.Drain(c.Context(), "s0", true)
	c.Check(err)
	awaitNoFiles(c, c.Servers[0])
	c.Want(everything, "5,1,1")
	table.Put(2, 1)
	table.Brokers = ""
	table.Update()
	wantEverywhere(t, c, table, "1,2,2 5,1,1")
}

func TestEveryReplicaAddsTheColumnsThatAnyHasMet(t *testing.T) {
	c, table := start(t, 2, spec{Replication: 2, AutoAddColumns: true})
	c.Servers[1].Kill()
	table.PutRow(1, `{"id":1,"n":1,"colour":"red"}`)
	c.Want(fresh+"SELECT colour FROM t", `"red"`)
	table.Era = 10
	table.Update()
	table.PutRow(2, `{"id":2,"n":1,"size":"big"}`)
	c.Want(fresh+"SELECT size FROM t WHERE id = 2", `"big"`)
	c.Servers[1].Start()
	c.Servers[0].Kill()
	c.Servers[0].Start()
	for _, s := range c.Servers {
		c.Want(fresh+on(s)+"SELECT id, era, colour = 'red', size = 'big' FROM t WHERE colour = 'red' OR size = 'big' ORDER BY id", "1,1,true,false 2,11,false,true")
	}
}

func TestADroppedTableLeavesNothingBehind(t *testing.T) {
	c, table := start(t, 2, spec{Replication: 2})
	table.Put(1, 1)
	table.Checkpoint()
	c.Servers[1].Kill()
	c.Check(c.Control.DeleteTable(c.Context(), "t"))
	c.Servers[1].Start()
	for _, s := range c.Servers {
		awaitNoFiles(c, s)
	}
	c.Await("its reports and its lease are gone", func(v *registry.View) bool { return len(v.Reports)+len(v.Holders) == 0 })
	c.Eventually(func() error {
		if open := c.Servers[0].Disk.OpenHandles(); open > 0 {
			return fmt.Errorf("%d files are open", open)
		}
		return nil
	})
}

func TestFoldersThatTheCatalogCannotSpeakForAreLeftAlone(t *testing.T) {
	c, _ := start(t, 1, spec{})
	s := c.Servers[0]
	s.Kill()
	newer, err := codec.EncodeJSON(map[string]any{"copy": "copy-a", "revision": 1000000})
	c.Check(err)
	for folder, record := range map[string]string{
		"newer.0": string(newer), "later.0": `{"version":2}`, "notes": `{}`, "torn.0": `{`,
	} {
		dir := path.Join(replicatest.Dir, "replicas", folder)
		c.Check(s.Disk.MkdirAll(dir))
		c.Check(vfs.WriteAtomic(s.Disk, path.Join(dir, "replica.json"), []byte(record)))
	}
	s.Start()
	if records := filesLike(s, "replica.json"); len(records) != 5 {
		t.Errorf("left %q", records)
	}
}

func TestAReplicaOfALaterReleaseIsRefusedByNameAndKept(t *testing.T) {
	c, table := start(t, 1, spec{})
	table.Put(1, 1)
	table.Checkpoint()
	s := c.Servers[0]
	s.Kill()
	rewrite(c, s, filesLike(s, "replica.json")[0], func([]byte) []byte { return []byte(`{"version":2}`) })
	before := files(s.Disk, replicatest.Dir)
	s.Start()
	c.WantError(everything, "shard 0 of table t", "format version 2", "run a newer Gamay")
	if after := files(s.Disk, replicatest.Dir); !slices.Equal(before, after) {
		t.Errorf("the files were %q, and are %q", before, after)
	}
}

func TestADiskFaultStopsWritesUntilTheTableIsUpdated(t *testing.T) {
	c, table := start(t, 1, spec{})
	s := c.Servers[0]
	table.Put(1, 1)
	wantEverywhere(t, c, table, "1,1,1")
	s.Disk.SetHook(func(vfs.Op, string) error { return errors.New("no space") })
	table.Put(2, 1)
	awaitReport(t, c, table, s, state.Failed, "no space")
	c.Want(everything, "1,1,1")
	if status := c.Router.Table("t").Status(t.Context()); !status.Failed || !strings.Contains(status.Problem, "no space") || status.Rows != 1 {
		t.Errorf("the status is %+v", status)
	}
	s.Disk.SetHook(func(vfs.Op, string) error { return nil })
	table.Update()
	wantEverywhere(t, c, table, "1,2,2")
}

func TestServersGoOnWithoutEtcd(t *testing.T) {
	c, table := start(t, 2, spec{Replication: 2})
	table.Put(1, 1)
	wantEverywhere(t, c, table, "1,1,1")
	for _, s := range c.Servers {
		s.Etcd.Cut()
		s.Etcd.Expire()
	}
	c.Await("the reports are gone", func(v *registry.View) bool { return len(v.Reports) == 0 })
	table.Put(2, 1)
	c.Want(fresh+everything, "1,2,2")
	for _, s := range c.Servers {
		s.Etcd.Mend()
	}
	c.Await("the servers are back", func(v *registry.View) bool { return len(v.Reports) == 2 && len(v.Holders) == 1 })
	table.Checkpoint()
}

func TestCheckpointsFollowTheIntervalAndTrimThePushes(t *testing.T) {
	t.Parallel()
	c := replicatest.New(t, 0)
	c.CheckpointEvery = 10 * time.Millisecond
	c.AddServer()
	table := c.Create(spec{Name: "t", NoStream: true})
	table.Push(`{"id":1,"n":1}`)
	g := table.Generation()
	c.Await("a checkpoint has the push", func(v *registry.View) bool { return v.Checkpoints[g.Shard(0)].Rows == 1 })
	c.Eventually(func() error {
		if first := firstPush(c, g); first == 0 {
			return errors.New("the push is still in its topic")
		}
		return nil
	})
	c.Servers[0].Kill()
	c.Servers[0].Disk = vfs.NewMem()
	c.Servers[0].Start()
	c.Want(everything, "1,1,1")
}

func TestAStoreThatIsAwayCostsOnlyCheckpoints(t *testing.T) {
	c, table := start(t, 1, spec{})
	c.Store.Away.Store(true)
	table.Put(1, 1)
	wantEverywhere(t, c, table, "1,1,1")
	c.Check(c.Router.Table("t").Seal(c.Context()))
	says := func(problem string) func(*registry.View) bool {
		return func(v *registry.View) bool { return table.Report(v, 0, c.Servers[0]).StoreProblem == problem }
	}
	c.Await("the report names the store", says(replicatest.ErrAway.Error()))
	c.Store.Away.Store(false)
	if v := c.Await("the store is back", says("")); len(v.Checkpoints) != 1 {
		t.Error("the checkpoint that was asked for was forgotten")
	}
}

func TestACleanStopLeavesACheckpointAndTheLeaseToAnother(t *testing.T) {
	c, table := start(t, 2, spec{Replication: 2})
	table.Put(1, 1, 2, 3)
	wantEverywhere(t, c, table, "1,1,1 2,1,1 3,1,1")
	shard := table.Generation().Shard(0)
	first := holderOf(c, table)
	first.Stop()
	v := c.Await("another holds the lease", func(v *registry.View) bool { return v.Holders[shard].Term != 0 && v.Holders[shard].Member != first.ID })
	if latest := v.Checkpoints[shard]; latest.Rows != 3 || latest.Member != first.ID {
		t.Errorf("the checkpoints are %+v", slices.Collect(maps.Values(v.Checkpoints)))
	}
}

func holderOf(c *cluster, table *spec) *server {
	shard := table.Generation().Shard(0)
	v := c.Await("the shard has a holder", func(v *registry.View) bool { return v.Holders[shard].Term != 0 })
	return c.Servers[slices.IndexFunc(c.Servers, func(s *server) bool { return s.ID == v.Holders[shard].Member })]
}

func firstPush(c *cluster, g *state.Generation) int64 {
	return c.Kafka.PartitionInfo("gamay-pushes-"+g.ID, 0).LogStartOffset
}
