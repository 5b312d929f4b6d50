package route_test

import (
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/cluster/peer"
	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/vfs"
)

// The test swaps by hand, with no handover, which is how it looks to a broker and a server that were cut off from etcd.
func TestNoAnswerGoesBackwardsOverASwapThatWasMissed(t *testing.T) {
	c, table := start(t, 1, spec{})
	c.Check(c.Control.StartRebuild(c.Context(), "t", false))
	next := state.Shard{Generation: c.Registry.View().Tables["t"].Rebuild.Generation}
	c.Await("the new generation is ready", func(v *registry.View) bool {
		return v.Reports[state.Replica{Shard: next, Member: c.Servers[0].ID}].Phase == state.Ready
	})
	release := make(chan struct{})
	c.Servers[0].Disk.SetHook(func(_ vfs.Op, path string) error {
		if strings.Contains(path, next.Generation) {
			<-release
		}
		return nil
	})
	table.Put(2, 0)
	c.Want(fresh+total, "8,9")
	_, err := c.Registry.Update(c.Context(), func(v *registry.View, w *registry.Writes) error {
		w.DropGeneration(v.GenerationOf("t"))
		w.PutTable("t", state.Table{Config: v.Tables["t"].Config, Generation: next.Generation})
		return nil
	})
	c.Check(err)
	rows, err := c.Query("SET timeoutMs=600; " + total)
	if close(release); err == nil {
		t.Errorf("the new generation has answered %s while it was behind", rows)
	}
	c.Want(total, "8,9")
}

func TestACallerCannotTruncateATableOfOneShard(t *testing.T) {
	c, table := start(t, 1, spec{})
	target := peer.Target{Shard: table.Generation().Shard(0), Least: peer.Position{Floor: state.Floor{Epoch: 9, Known: true}}}
	if _, err := c.Servers[0].Host.Do(c.Context(), peer.Request{Action: peer.Segments, Target: target}); err == nil {
		t.Error("the replica claims to have met the truncate")
	}
	c.Want(total, "8,8")
}
