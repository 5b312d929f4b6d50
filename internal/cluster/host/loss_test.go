package host_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/replicatest"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/vfs"
)

// startKeen is start for one server that takes a checkpoint as soon as there is anything new.
func startKeen(t *testing.T) (*cluster, *spec) {
	t.Parallel()
	c := replicatest.New(t, 0)
	c.CheckpointEvery = 10 * time.Millisecond
	c.AddServer()
	return c, c.Create(spec{Name: "t", NoStream: true})
}

// pushAndSave pushes the next key, and returns the first checkpoint that has it.
func pushAndSave(c *cluster, table *spec, id int64) state.Checkpoint {
	table.Push(fmt.Sprintf(`{"id":%d,"n":1}`, id))
	shard := table.Generation().Shard(0)
	return c.Await("a checkpoint has the push", func(v *registry.View) bool { return v.Checkpoints[shard].Rows == id }).Checkpoints[shard]
}

func awaitRemoval(c *cluster, index string) {
	c.Eventually(func() error {
		if _, err := c.Store.Get(c.Context(), index, 1<<20); err == nil {
			return errors.New("the checkpoint is still in the store")
		}
		return nil
	})
}

func wipe(s *server) {
	s.Kill()
	s.Disk = vfs.NewMem()
}

// snapshotEtcd returns a function that restores etcd, and returns once the broker has noticed.
func snapshotEtcd(c *cluster) func() {
	restore := c.Etcd.Snapshot()
	return func() {
		latest := c.Registry.View().Revision
		restore()
		c.Await("etcd has gone back", func(v *registry.View) bool { return v.Revision < latest })
	}
}

func TestCheckpointsGoOnWhileOldOnesCannotBeRemoved(t *testing.T) {
	c, table := startKeen(t)
	c.Store.KeepsAll.Store(true)
	for id := range int64(3) {
		pushAndSave(c, table, id+1)
	}
	c.Await("the report says why", func(v *registry.View) bool {
		return strings.Contains(table.Report(v, 0, c.Servers[0]).StoreProblem, "cannot remove old checkpoints: access denied")
	})
	pushAndSave(c, table, 4)
}

func TestAQuietShardReplacesWhatTheStoreHasLost(t *testing.T) {
	for _, lost := range []string{"the index", "the pieces"} {
		t.Run(lost, func(t *testing.T) {
			c, table := startKeen(t)
			saved := pushAndSave(c, table, 1)
			objects, err := c.Store.List(c.Context(), c.Registry.View().Cluster.ID)
			c.Check(err)
			c.Store.Away.Store(true)
			for _, object := range objects {
				if strings.HasSuffix(object.Key, ".index") == (lost == "the index") {
					c.Check(c.Store.Delete(c.Context(), object.Key))
				}
			}
			c.Store.Away.Store(false)
			c.Await("there is another checkpoint", func(v *registry.View) bool { return v.Checkpoints[table.Generation().Shard(0)].Index != saved.Index })
			wipe(c.Servers[0])
			c.Servers[0].Start()
			c.Want(everything, "1,1,1")
		})
	}
}

func TestASnapshotOfEtcdAndTheStoreBringATableBack(t *testing.T) {
	c, table := startKeen(t)
	named := pushAndSave(c, table, 1)
	restore := snapshotEtcd(c)
	pushAndSave(c, table, 2)
	pushAndSave(c, table, 3)
	awaitRemoval(c, named.Index)
	wipe(c.Servers[0])
	restore()
	c.Servers[0].Start()
	c.NewBroker(replicatest.Patience).Want(everything, "1,1,1 2,1,1 3,1,1")
	pushAndSave(c, table, 4)
}

func TestChangesThatEtcdHasLostAreNamedAndCanBeMadeAgain(t *testing.T) {
	for _, server := range []string{"running", "restarted", "wiped"} {
		t.Run(server, func(t *testing.T) {
			c, table := startKeen(t)
			s, named := c.Servers[0], pushAndSave(c, table, 1)
			restore := snapshotEtcd(c)
			table.Era = 10
			table.Update()
			pushAndSave(c, table, 2)
			pushAndSave(c, table, 3)
			awaitRemoval(c, named.Index)
			switch server {
			case "restarted":
				s.Kill()
			case "wiped":
				wipe(s)
			}
			if restore(); !s.IsRunning() {
				s.Start()
			}
			c.Await("the replica says what etcd lacks", func(v *registry.View) bool {
				return strings.Contains(table.Report(v, 0, s).Problem, "has made change 1 to the table, and etcd knows only 0")
			})
			table.Update()
			table.AwaitReady()
			table.Push(`{"id":4,"n":1}`)
			c.Want(everything, "1,1,1 2,1,11 3,1,11 4,1,11")
		})
	}
}

func TestARunningServerKeepsATableThatEtcdHasLost(t *testing.T) {
	c, _ := start(t, 1, spec{})
	s, restore := c.Servers[0], snapshotEtcd(c)
	c.Create(spec{Name: "later", NoStream: true}).Push(`{"id":1,"n":1}`)
	c.Store.Away.Store(true)
	restoreTheRightOne := c.Etcd.Snapshot()
	restore()
	c.Eventually(func() error {
		if len(s.Host.Replicas()) > 1 {
			return errors.New("the server still runs both tables")
		}
		return nil
	})
	s.Stop()
	if records := filesLike(s, "replica.json"); len(records) != 2 {
		t.Fatalf("the replicas on disk are %q", records)
	}
	restoreTheRightOne()
	s.Start()
	c.Await("the table is back", func(v *registry.View) bool { return v.GenerationOf("later") != nil })
	c.Want("SELECT id FROM later", "1")
}

func TestAMoveToTheOldestRecordSkipsNoneThatKafkaHas(t *testing.T) {
	c, table := start(t, 1, spec{})
	s := c.Servers[0]
	table.Put(1, 1)
	wantEverywhere(t, c, table, "1,1,1")
	s.Stop()
	table.Put(1, 2)
	table.Expire()
	table.Put(1, 3, 6)
	if err := c.Control.Resume(c.Context(), "t", new(ingest.Smallest)); err == nil || !strings.Contains(err.Error(), "can say where it stands") {
		t.Errorf("a move of a replica that is down: %v", err)
	}
	table.Era = 10
	table.Update() // at the topic's ends, which the replica cannot reach
	s.Start()
	c.Await("the replica has stopped after the change", func(v *registry.View) bool {
		report := table.Report(v, 0, s)
		return report.Stopped && report.Step == v.GenerationOf("t").LastStep().Number
	})
	c.Check(c.Control.Resume(c.Context(), "t", new(ingest.Smallest)))
	table.AwaitReady()
	c.Want(fresh+"SELECT id FROM t ORDER BY id", "1 3 6")
}

func TestATableCanBeChangedAfterItsTopicOfPushesWasLost(t *testing.T) {
	c, table := start(t, 1, spec{})
	table.Push(`{"id":1,"n":1} {"id":2,"n":1} {"id":3,"n":1}`)
	id := table.Generation().ID
	c.Check(c.Pushes.Delete(c.Context(), id))
	c.Check(c.Pushes.Create(c.Context(), id))
	c.Await("the pushes have stopped", func(v *registry.View) bool { return table.Report(v, 0, c.Servers[0]).Stopped })
	c.Check(c.Control.Resume(c.Context(), "t", new(ingest.Smallest)))
	table.Era = 10
	table.Update()
	table.Put(1, 4)
	wantEverywhere(t, c, table, "1,1,1 2,1,1 3,1,1 4,1,11")
}

func TestAChangeMendsTheConnectionWhileAReplicaIsAbsent(t *testing.T) {
	notKafka := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(notKafka.Close)
	c, table := start(t, 2, spec{Replication: 2, Brokers: notKafka.Listener.Addr().String()})
	table.Put(1, 1)
	c.Servers[1].Stop()
	table.Brokers, table.Era = "", 10
	table.Update() // at the topic's ends, which only the new address reaches
	table.Put(1, 2)
	wantEverywhere(t, c, table, "1,1,1 2,1,11")
	c.Servers[1].Start()
	wantEverywhere(t, c, table, "1,1,1 2,1,11")
}
