package web

import (
	"fmt"
	"log/slog"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gamay-db/gamay/internal/cluster/clustertest"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/vfs"
)

// isClustered reports whether a test runs under TestTheAPIOfACluster.
func isClustered(t *testing.T) bool { return strings.HasPrefix(t.Name(), "TestTheAPIOfACluster/") }

// clusters keeps what outlasts a restart of all members, by test.
var clusters sync.Map

func clusterOf(t *testing.T) *clustertest.Cluster {
	c, _ := clusters.Load(t)
	return c.(*clustertest.Cluster)
}

// startCluster is startWith for a cluster: a controller that is the broker, and two servers, all on one disk.
func startCluster(t *testing.T, disk vfs.FS, limits Limits, options Options, log *slog.Logger) *site {
	if folders, _ := disk.List("data"); len(folders) == 0 {
		clusters.Store(t, clustertest.New(t))
	}
	c := clusterOf(t)
	c.Log = log
	members := []*clustertest.Member{c.Start(disk, "front", state.Controller, state.Broker)}
	for i := range 2 {
		members = append(members, c.Start(disk, fmt.Sprint("server", i), state.Server))
	}
	s := serveMember(t, members[0], limits, options, log)
	s.stop = func() {
		s.http.Close()
		for _, member := range slices.Backward(members) {
			member.Stop()
		}
	}
	return s
}

func serveMember(t *testing.T, member *clustertest.Member, limits Limits, options Options, log *slog.Logger) *site {
	handler := Prepare(options, log)
	if slices.Equal(member.Config.Self.Roles, []state.Role{state.Server}) {
		handler.OpenAsServer(member.Member)
	} else {
		handler.Open(member.Member, member.Broker, limits, Identity{})
	}
	s := &site{T: t, http: httptest.NewServer(handler), stop: member.Stop}
	t.Cleanup(s.http.Close)
	return s
}
