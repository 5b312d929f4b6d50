package host_test

import (
	"bytes"
	"context"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/replicatest"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/ingest"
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
	if status := c.Router.Table("t").Status(t.Context()); !status.Paused || status.Rows != 2 {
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

func TestAPurgeHoldsUpNeitherIngestNorPushesAndOutlastsACrash(t *testing.T) {
	c, table := start(t, 1, spec{})
	s := c.Servers[0]
	table.Put(1, 1, 2)
	table.Put(2, 1)
	wantEverywhere(t, c, table, "1,2,2 2,1,1")
	began := make(chan struct{})
	stalled, release := context.WithCancel(t.Context())
	defer release()
	stall := sync.OnceFunc(func() { close(began); <-stalled.Done() })
	s.Disk.SetHook(func(_ vfs.Op, name string) error {
		if strings.Contains(name, ".segment") {
			stall()
		}
		return nil
	})
	purged := make(chan error, 1)
	go func() {
		_, err := c.Control.Purge(c.Context(), "t", false)
		purged <- err
	}()
	<-began
	table.Put(1, 3)
	table.Push(`{"id":9,"n":1}`)
	c.Want(fresh+"SELECT count(*) FROM t", "4")
	if v := c.Registry.View(); table.Report(v, 0, s).Step != 0 || len(v.Checkpoints) > 0 {
		t.Errorf("the purge passes for done: %+v, %+v", v.Reports, v.Checkpoints)
	}
	unpurged := s.Disk.Crash(nil)
	release()
	c.Check(<-purged)
	restartOn(c, s, unpurged)
	table.AwaitReady()
	if status := c.Router.Table("t").Status(t.Context()); status.Dead != 0 || status.Rows != 4 {
		t.Errorf("after the crash the status is %+v", status)
	}
}

func TestAPurgeThatForgetsDeletesIsDoneWhileTheReplicasStandStill(t *testing.T) {
	c, table := start(t, 2, spec{Replication: 2})
	table.Put(1, 1)
	table.Put(2, 1)
	wantEverywhere(t, c, table, "1,2,2")
	purged, err := c.Control.Purge(c.Context(), "t", true)
	if err != nil || purged.Rows != 1 {
		t.Errorf("purged %+v, %v", purged, err)
	}
	table.Put(3, 1)
	wantEverywhere(t, c, table, "1,3,3")
}

func TestAConfigThatAServerCannotUseIsNamedAndCanBeMended(t *testing.T) {
	c, table := start(t, 1, spec{})
	table.Put(1, 1)
	wantEverywhere(t, c, table, "1,1,1")
	// As if the member that took the change had a variable that the server lacks.
	_, err := c.Registry.Update(c.Context(), func(v *registry.View, w *registry.Writes) error {
		g := v.GenerationOf("t").Clone()
		step := *g.LastStep()
		step.Number, step.At = 1, &state.Offsets{Stream: map[int32]int64{1: 1}}
		step.Config = bytes.Replace(step.Config, []byte(c.Kafka.ListenAddrs()[0]), []byte("${GAMAY_SECRET_UNSET}"), 1)
		g.Steps = append(g.Steps, step)
		w.PutGeneration(g)
		return nil
	})
	c.Check(err)
	awaitReport(t, c, table, c.Servers[0], state.Failed, "GAMAY_SECRET_UNSET")
	table.Era = 10
	table.Update()
	table.Put(1, 2)
	wantEverywhere(t, c, table, "1,1,1 2,1,11")
}
