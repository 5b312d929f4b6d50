package host_test

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/replicatest"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/vfs"
)

func TestAnEmptyDiskIsRestoredAfterKafkaHasForgottenWhereverThePowerFails(t *testing.T) {
	c, table := start(t, 1, spec{})
	s := c.Servers[0]
	table.Put(1, 1, 2)
	table.Checkpoint()
	table.Expire()
	table.Put(2, 2)
	s.Kill()
	s.Disk = vfs.NewMem()
	disks := crashesDuring(s, func() {
		s.Start()
		wantEverywhere(t, c, table, "1,1,1 2,2,2")
	})
	for _, disk := range disks {
		restartOn(c, s, disk)
		c.NewBroker(replicatest.Patience).Want(everything, "1,1,1 2,2,2")
		awaitOneCopy(c, s)
	}
}

func awaitOneCopy(c *cluster, s *server) {
	c.Eventually(func() error {
		var folders []string
		for _, name := range files(s.Disk, replicatest.Dir) {
			folders = append(folders, path.Dir(name))
		}
		if folders = slices.Compact(slices.Sorted(slices.Values(folders))); len(folders) != 2 {
			return fmt.Errorf("%s has files in %q", s.ID, folders)
		}
		return nil
	})
}

func TestARestoreWaitsForTheStoreAndSaysSo(t *testing.T) {
	c, table := start(t, 1, spec{})
	table.Put(1, 1)
	table.Checkpoint()
	c.Store.Away.Store(true)
	restartOn(c, c.Servers[0], vfs.NewMem())
	awaitReport(t, c, table, c.Servers[0], state.Restoring, "the store is away")
	c.NewBroker(1).WantError(everything, "shard 0 of table t")
	c.Store.Away.Store(false)
	c.Want(everything, "1,1,1")
}

func TestAReplicaAtAGapGetsACheckpointFromAnother(t *testing.T) {
	c, table := start(t, 2, spec{Replication: 2})
	table.Put(1, 1)
	wantEverywhere(t, c, table, "1,1,1")
	c.Servers[1].Kill()
	table.Put(2, 1, 2)
	c.Want(fresh+everything, "1,2,2 2,2,2")
	table.Expire()
	c.Servers[1].Start()
	wantEverywhere(t, c, table, "1,2,2 2,2,2")
	awaitOneCopy(c, c.Servers[1])
}

func TestACopyThatMeetsAGapIsNeverReady(t *testing.T) {
	c, table := start(t, 1, spec{})
	s := c.Servers[0]
	table.Put(1, 1)
	table.Checkpoint()
	table.Put(1, 2)
	c.Want(fresh+everything, "1,1,1 2,1,1")
	table.Expire()
	restartOn(c, s, vfs.NewMem())
	awaitReport(t, c, table, s, state.Failed, "stopped at a gap")
	c.WantError(everything, "lacks rows that an earlier answer had", "stopped at a gap")
	c.NewBroker(replicatest.Patience).Want(everything, "1,1,1")
	c.Check(c.Control.Resume(c.Context(), "t", new(ingest.Smallest)))
	wantEverywhere(t, c, table, "1,1,1")
}

// overrun has a server miss a change, and read a row that comes after it.
func overrun(c *cluster, table *spec, s *server) {
	s.Etcd.Cut()
	s.Etcd.Expire()
	c.Await("the server is gone", func(v *registry.View) bool { return !v.IsPresent(s.ID) })
	table.Era = 10
	table.Update()
	table.Put(1, 2)
	c.Eventually(func() error {
		if rows := s.Host.Replicas()[0].Status(c.Context()).Rows; rows != 2 {
			return fmt.Errorf("the server has %d rows", rows)
		}
		return nil
	})
}

func TestAReplicaThatMissedAChangeIsNotBelievedAndStartsAgain(t *testing.T) {
	for _, replicas := range []int{1, 2} {
		t.Run(fmt.Sprint(replicas), func(t *testing.T) {
			c, table := start(t, replicas, spec{Replication: replicas})
			s := c.Servers[0]
			table.Put(1, 1)
			wantEverywhere(t, c, table, "1,1,1")
			overrun(c, table, s)
			c.NewBroker(1).WantError(on(s)+everything, "missed a change")
			s.Etcd.Mend()
			c.Await("the server is back", func(v *registry.View) bool { return v.IsPresent(s.ID) })
			wantEverywhere(t, c, table, "1,1,1 2,1,11")
			awaitOneCopy(c, s)
		})
	}
}

func TestTheOnlyCopyMakesAMissedChangeLateRatherThanLoseRows(t *testing.T) {
	c, table := start(t, 1, spec{})
	s := c.Servers[0]
	table.Put(1, 1)
	wantEverywhere(t, c, table, "1,1,1")
	overrun(c, table, s)
	table.Expire()
	s.Etcd.Mend()
	c.Await("it has made the change", func(v *registry.View) bool { return table.Report(v, 0, s).Step == 1 })
	table.Put(1, 3)
	wantEverywhere(t, c, table, "1,1,1 2,1,1 3,1,11")
}

func TestAReplicaThatIsBehindTheTrimmedStepsTakesTheCheckpoint(t *testing.T) {
	c, table := start(t, 2, spec{Replication: 2})
	c.Lead()
	c.Servers[1].Kill()
	for era := 1; era <= 2; era++ {
		table.Put(0, era)
		table.Era = era * 10
		table.Update()
	}
	_, err := c.Registry.Update(c.Context(), func(*registry.View, *registry.Writes) error { return nil })
	c.Check(err)
	c.Await("there is a checkpoint after the steps", func(v *registry.View) bool { return v.Checkpoints[table.Generation().Shard(0)].Step == 2 })
	_, err = c.Registry.Update(c.Context(), func(v *registry.View, w *registry.Writes) error {
		g := v.GenerationOf("t").Clone()
		g.Steps = g.Steps[len(g.Steps)-1:]
		w.PutGeneration(g)
		return nil
	})
	c.Check(err)
	c.Servers[1].Start()
	wantEverywhere(t, c, table, "1,0,0 2,0,10")
}

func flipAll(from, to int) func([]byte) []byte {
	return func(data []byte) []byte {
		for i := len(data) * from / 100; i < len(data)*to/100; i++ {
			data[i] ^= 0xff
		}
		return data
	}
}

func TestDamageIsMendedFromTheCheckpoint(t *testing.T) {
	for name, damage := range map[string]func(*cluster, *server){
		"record":   func(c *cluster, s *server) { rewrite(c, s, filesLike(s, "replica.json")[0], flipAll(0, 100)) },
		"manifest": func(c *cluster, s *server) { rewrite(c, s, filesLike(s, "manifest")[0], flipAll(50, 60)) },
		"a column": func(c *cluster, s *server) { rewrite(c, s, filesLike(s, ".segment")[0], flipAll(25, 45)) },
		"no file":  func(c *cluster, s *server) { c.Check(s.Disk.Remove(filesLike(s, ".segment")[0])) },
		"no files": func(c *cluster, s *server) {
			for _, name := range files(s.Disk, replicatest.Dir) {
				if strings.Contains(name, "copy-") {
					c.Check(s.Disk.Remove(name))
				}
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			c, table := start(t, 1, spec{})
			s := c.Servers[0]
			for n := range 40 {
				table.Put(n*1000, n*4, n*4+1, n*4+2, n*4+3)
			}
			table.Checkpoint()
			const sums = "SELECT sum(id), sum(n), sum(era) FROM t WHERE id % 7 <> 1 AND n % 7 <> 1 AND era % 7 <> 1"
			want := c.Rows(sums)
			table.Expire()
			s.Kill()
			damaged := path.Dir(filesLike(s, ".segment")[0])
			damage(c, s)
			s.Start()
			c.Eventually(func() error {
				got, err := c.Query(sums)
				if err == nil && got != want {
					t.Fatalf("got %s, want %s", got, want)
				}
				return err
			})
			table.AwaitReady()
			awaitOneCopy(c, s)
			if path.Dir(filesLike(s, ".segment")[0]) == damaged {
				t.Error("the damage went unnoticed")
			}
		})
	}
}

func TestAFolderThatCannotBeListedIsNotTakenForANewOne(t *testing.T) {
	c, table := start(t, 1, spec{})
	s := c.Servers[0]
	table.Put(1, 1)
	wantEverywhere(t, c, table, "1,1,1")
	table.Expire()
	s.Kill()
	manifest := filesLike(s, "manifest")[0]
	rewrite(c, s, manifest, flipAll(50, 60))
	s.Disk.SetReadHook(func(op vfs.Op, name string) error {
		if op == vfs.OpList && name == path.Dir(path.Dir(manifest)) {
			return syscall.EIO
		}
		return nil
	})
	s.Start()
	c.Await("a gap", func(v *registry.View) bool {
		return strings.Contains(table.Report(v, 0, s).Problem, "stopped at a gap")
	})
	c.NewBroker(1).WantError(everything, "stopped at a gap")
}

func TestADamagedCopyIsKeptWhileNothingCanTakeItsPlace(t *testing.T) {
	c, table := start(t, 1, spec{})
	s := c.Servers[0]
	table.Put(1, 1)
	wantEverywhere(t, c, table, "1,1,1")
	table.Expire()
	s.Kill()
	manifest := filesLike(s, "manifest")[0]
	rewrite(c, s, manifest, flipAll(50, 60))
	s.Start()
	awaitReport(t, c, table, s, state.Failed, "stopped at a gap")
	c.NewBroker(1).WantError(everything, "stopped at a gap")
	if !slices.Contains(filesLike(s, "manifest"), manifest) {
		t.Error("the damaged copy is gone")
	}
}
