package cluster_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/gamay-db/gamay/internal/cluster"
	"github.com/gamay-db/gamay/internal/cluster/clustertest"
	"github.com/gamay-db/gamay/internal/cluster/kv"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/server"
	"github.com/gamay-db/gamay/internal/vfs"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func wantRefusal(t *testing.T, config cluster.Config, want string) {
	t.Helper()
	member, err := cluster.Join(t.Context(), config)
	if err == nil {
		_ = member.Close(t.Context())
	}
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestAMemberIsItsDataFolder(t *testing.T) {
	c, disk := clustertest.New(t), vfs.NewMem()
	first := c.Start(disk, "a", state.Server)
	wantRefusal(t, c.Config(disk, "a", state.Server), "locked by another process")
	disk = disk.Crash(nil)
	first.Stop()
	wantRefusal(t, clustertest.New(t).Config(disk, "a", state.Server), "To join as a new member, empty the data folder")
	if _, err := server.Open(disk, "data/a", ingest.Options{}, c.Log); err == nil || !strings.Contains(err.Error(), "that of a member") {
		t.Errorf("a standalone server on a member's folder: %v", err)
	}
	again, wiped := c.Start(disk, "a", state.Server), c.Start(vfs.NewMem(), "a", state.Server)
	if again.ID() != first.ID() || wiped.ID() == first.ID() {
		t.Errorf("the member was %s, is %s after a power cut, and %s on an empty disk", first.ID(), again.ID(), wiped.ID())
	}
}

func TestFoldersThatAMemberRefuses(t *testing.T) {
	c, disk := clustertest.New(t), vfs.NewMem()
	alone, err := server.Open(disk, "data/alone", ingest.Options{}, c.Log)
	if err != nil || alone.Close() != nil {
		t.Fatal(err)
	}
	wantRefusal(t, c.Config(disk, "alone", state.Broker), "a standalone server")
	for text, want := range map[string]string{`{"version":2}`: "member.json has format version 2", `{"version":1,"mem`: "is damaged"} {
		if err := errors.Join(disk.MkdirAll("data/a"), vfs.WriteAtomic(disk, "data/a/member.json", []byte(text))); err != nil {
			t.Fatal(err)
		}
		wantRefusal(t, c.Config(disk, "a", state.Broker), want)
	}
}

func TestAServerWithReplicasKeepsItsRole(t *testing.T) {
	c, disk := clustertest.New(t), vfs.NewMem()
	m := c.Start(disk, "a", state.Server)
	columns, errSchema := schema.ParseSchema([]byte(`{"schemaName":"t","dimensionFieldSpecs":[{"name":"id","dataType":"INT"}]}`))
	config, errConfig := schema.ParseTable([]byte(`{"tableName":"t","tableType":"REALTIME"}`))
	if err := errors.Join(errSchema, errConfig); err != nil {
		t.Fatal(err)
	}
	if err := m.Store(t.Context(), define.CreateConfigs(define.Configs{Schema: columns, Tables: []*schema.Table{config}})); err != nil {
		t.Fatal(err)
	}
	m.Stop()
	wantRefusal(t, c.Config(disk, "a", state.Broker), "until it has been drained")
}

func TestAMemberWaitsForEtcdAndSaysSo(t *testing.T) {
	c, disk := clustertest.New(t), vfs.NewMem()
	for _, comesBack := range []bool{false, true} {
		ctx, cancel := context.WithCancel(t.Context())
		config := c.Config(disk, "a", state.Server)
		etcd, said := config.Etcd.(*kv.MemoryClient), make(chan string, 2)
		etcd.Cut()
		config.Announce = func(activity string) { said <- activity }
		go func() {
			if activity := <-said; activity != "waiting for etcd" {
				t.Errorf("it says that it is %s", activity)
			}
			if comesBack {
				etcd.Mend()
			} else {
				cancel()
			}
		}()
		member, err := cluster.Join(ctx, config)
		if err == nil {
			err = member.Close(ctx)
		}
		if cancel(); (err == nil) != comesBack {
			t.Errorf("etcd comes back: %t; got %v", comesBack, err)
		}
	}
}
