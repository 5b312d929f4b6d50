package host_test

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/gamay-db/gamay/ingest"
	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/replicatest"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/vfs"
)

func TestAServerThatWasDownMakesEachChangeWhereTheOthersDid(t *testing.T) {
	c, table := start(t, 2, spec{Replication: 2})
	c.Store.Away.Store(true)
	c.Servers[1].Kill()
	for era := 1; era <= 3; era++ {
		table.Put(0, era)
		table.Era = era * 10
		table.Update()
	}
	table.Push(`{"id":9,"n":0}`)
	c.Servers[1].Start()
	wantEverywhere(t, c, table, "1,0,0 2,0,10 3,0,20 9,0,30")
}

func TestAPausedTableTakesPushesAndStaysPausedOverARestart(t *testing.T) {
	c, table := start(t, 2, spec{Replication: 2})
	table.Put(1, 1)
	wantEverywhere(t, c, table, "1,1,1")
	c.Check(c.Control.Pause(c.Context(), "t", ""))
	table.Put(2, 1)
	c.Servers[1].Kill()
	c.Servers[1].Start()
	table.Push(`{"id":2,"n":7}`)
	table.AwaitReady()
	for _, s := range c.Servers {
		c.Want(on(s)+everything, "1,1,1 2,7,7")
	}
	c.WantError(fresh+everything, "is paused")
	if status := c.Router.Table("t").Status(t.Context()); !status.Paused || status.Lag != 1 {
		t.Errorf("the status is %+v", status)
	}
	c.Check(c.Control.Resume(c.Context(), "t", nil))
	wantEverywhere(t, c, table, "1,2,2 2,7,7")
}

func TestAReloadReachesEveryReplica(t *testing.T) {
	c, table := start(t, 2, spec{Replication: 2})
	table.Put(1, 1, 2)
	wantEverywhere(t, c, table, "1,1,1 2,1,1")
	table.Era = 10
	table.Update()
	job, err := c.Control.StartReload(c.Context(), "t")
	c.Check(err)
	wantEverywhere(t, c, table, "1,1,11 2,1,11")
	if job, err = c.Control.Reload(c.Context(), job.ID); err != nil || job.Rewritten != 2 || job.Segments != 1 || job.Ended.IsZero() {
		t.Errorf("the job is %+v, %v", job, err)
	}
}

func TestAPurgeReachesTheDisksTheStoreAndThePushes(t *testing.T) {
	c, table := start(t, 2, spec{Replication: 2})
	const secret = "a rejected secret"
	table.Push(`{"id":1,"n":1} {"note":"` + secret + `"}`)
	table.Checkpoint()
	table.Push(`{"id":1,"n":2}`)
	table.Checkpoint()
	holders := func() (places []string) {
		for _, s := range c.Servers {
			for _, name := range files(s.Disk, replicatest.Dir) {
				if data, _ := s.Disk.ReadFile(name); bytes.Contains(data, []byte(secret)) {
					places = append(places, s.ID)
				}
			}
		}
		objects, err := c.Store.List(t.Context(), c.Registry.View().Cluster.ID)
		c.Check(err)
		for _, object := range objects {
			if data, _ := c.Store.Get(t.Context(), object.Key, 1<<30); bytes.Contains(data, []byte(secret)) {
				places = append(places, "store")
			}
		}
		return places
	}
	if places := strings.Join(holders(), " "); !strings.Contains(places, "s0") || !strings.Contains(places, "s1") || !strings.Contains(places, "store") {
		t.Fatalf("before the purge, the secret is only in %q", places)
	}
	purged, err := c.Control.Purge(c.Context(), "t", false)
	c.Check(err)
	if places := holders(); len(places) > 0 || purged.Rejections != 1 || firstPush(c, table.Generation()) < 3 {
		t.Errorf("after purging %+v, the secret is in %q, and the pushes begin at %d", purged, places, firstPush(c, table.Generation()))
	}
	wantEverywhere(t, c, table, "1,2,2")
}

func TestAGapStopsEveryReplicaUntilItIsAccepted(t *testing.T) {
	c, table := start(t, 2, spec{Replication: 2})
	table.Put(1, 1)
	wantEverywhere(t, c, table, "1,1,1")
	c.Check(c.Control.Pause(c.Context(), "t", ""))
	table.Put(1, 2)
	table.Expire()
	table.Put(1, 6)
	c.Check(c.Control.Resume(c.Context(), "t", nil))
	for _, s := range c.Servers {
		awaitReport(t, c, table, s, state.Ready, "stopped at a gap")
	}
	c.Want(everything, "1,1,1")
	c.WantError(fresh+everything, "stopped at a gap")
	c.Check(c.Control.Resume(c.Context(), "t", new(ingest.Smallest)))
	wantEverywhere(t, c, table, "1,1,1 6,1,1")
}

func TestARebuildTakesTheTablesPlaceWithOtherShards(t *testing.T) {
	c, table := start(t, 2, spec{Replication: 2})
	c.Lead()
	table.Put(1, 1, 2, 3)
	wantEverywhere(t, c, table, "1,1,1 2,1,1 3,1,1")
	table.Era, table.Shards = 10, 2
	table.Update()
	c.Check(c.Control.StartRebuild(c.Context(), "t", false))
	for len(table.Generation().Shards) == 1 {
		c.Want(fresh+"SELECT count(*) FROM t", "3")
	}
	c.Want(everything, "1,1,11 2,1,11 3,1,11")
}

// The power is cut before each change to the disk in a run of steps, and each disk that this leaves is started.
func TestACrashAtAnyPointOfAStepLosesNothing(t *testing.T) {
	c, table := start(t, 1, spec{})
	c.Store.Away.Store(true) // so that each disk must get there on its own
	s := c.Servers[0]
	table.Put(1, 1, 2)
	table.Put(2, 2)
	wantEverywhere(t, c, table, "1,1,1 2,2,2")
	disks := crashesDuring(s, func() {
		table.Era = 10
		table.Update()
		_, err := c.Control.StartReload(c.Context(), "t")
		c.Check(err)
		table.Era = 20
		table.Update()
		table.Put(1, 3)
		wantEverywhere(t, c, table, "1,1,11 2,2,12 3,1,21")
	})
	for _, disk := range disks {
		restartOn(c, s, disk)
		wantEverywhere(t, c, table, "1,1,11 2,2,12 3,1,21")
	}
}

func crashesDuring(s *server, work func()) []*vfs.Mem {
	var mu sync.Mutex
	var disks []*vfs.Mem
	disk, luck := s.Disk, rand.New(rand.NewPCG(1, 2))
	disk.SetHook(func(vfs.Op, string) error {
		mu.Lock()
		defer mu.Unlock()
		disks = append(disks, disk.Crash(luck))
		return nil
	})
	work()
	disk.SetHook(func(vfs.Op, string) error { return nil })
	mu.Lock()
	defer mu.Unlock()
	return disks
}

func restartOn(c *cluster, s *server, disk *vfs.Mem) {
	s.Kill()
	c.Await("the server is gone", func(v *registry.View) bool { return !v.IsPresent(s.ID) })
	s.Disk = disk
	s.Start()
}
