package replicatest

import (
	"context"
	"fmt"
	"net"
	"sync"
	"sync/atomic"

	"github.com/gamay-db/gamay/internal/broker"
	"github.com/gamay-db/gamay/internal/cluster/control"
	"github.com/gamay-db/gamay/internal/cluster/host"
	"github.com/gamay-db/gamay/internal/cluster/kv"
	"github.com/gamay-db/gamay/internal/cluster/peer"
	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/query"
	"github.com/gamay-db/gamay/internal/vfs"
)

// Dir is a server's data folder on its disk.
const Dir = "data"

// A Server is one member with replicas, running or not.
type Server struct {
	ID   string
	Disk *vfs.Mem
	// Rewrite has it dial other addresses for its tables' Kafka, from its next start.
	Rewrite map[string]string
	// ViewMemory bounds its materialized views, from its next start.
	ViewMemory int64
	// Of its latest start:
	Etcd   *kv.MemoryClient
	Host   *host.Host
	Engine *query.Engine
	// Queries counts the fragments that it was sent.
	Queries atomic.Int64

	cluster   *Cluster
	address   string
	stop      func(context.Context) // nil while it is down
	thaw      atomic.Pointer[chan struct{}]
	intercept atomic.Pointer[Interceptor]
}

// An Interceptor stands between a server and each fragment that it is sent, and calls run unless the call is to fail.
type Interceptor func(ctx context.Context, targets []peer.Target, run func() error) error

// AddServer starts another server, on an empty disk.
func (c *Cluster) AddServer() *Server {
	s := &Server{ID: fmt.Sprint("s", len(c.Servers)), Disk: vfs.NewMem(), cluster: c}
	c.Servers = append(c.Servers, s)
	s.Start()
	return s
}

// IsRunning reports whether the server has been started since it was last stopped.
func (s *Server) IsRunning() bool { return s.stop != nil }

// Start runs the server on its disk, at a new address: another process may have taken the old one.
func (s *Server) Start() {
	c, log := s.cluster, s.cluster.log.With("member", s.ID)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	c.Check(err)
	s.Etcd, s.Engine, s.address = c.Etcd.Client(), broker.NewEngine(broker.Settings{}), listener.Addr().String()
	reg, session := c.join(s.Etcd, state.Member{ID: s.ID, Name: s.ID, Roles: []state.Role{state.Server}, Peer: s.address})
	h, err := host.Open(host.Config{
		FS: s.Disk, Dir: Dir, Session: session, Archive: c.Archive(), Pushes: c.Pushes, CheckpointEvery: c.CheckpointEvery, ViewMemory: s.ViewMemory, Log: log,
		Ingest: ingest.Options{Rewrite: s.Rewrite}, AddColumns: control.New(control.Config{Registry: reg, Log: log}).AddColumns,
	})
	c.Check(err)
	server := peer.NewServer(s.ID, intercepted{h, s}, s.Engine, peer.Security{}, log)
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(freezable{listener, s}) }) // a failure shows in every call
	s.Host, s.stop = h, func(ctx context.Context) {
		server.Stop(ctx)
		serving.Wait()
		_ = h.Close(ctx) // a test may have broken the disk
		session.Close()
		reg.Close()
	}
	c.Await(s.ID+" has joined", func(v *registry.View) bool { return v.IsPresent(s.ID) && v.Members[s.ID].Peer == s.address })
}

// Stop stops the server cleanly.
func (s *Server) Stop() {
	s.stop(s.cluster.Context())
	s.stop = nil
	s.cluster.Await(s.ID+" has left", func(v *registry.View) bool { return !v.IsPresent(s.ID) })
}

// Kill cuts the server's power, if it is running, and ends its lease.
func (s *Server) Kill() {
	if s.stop == nil {
		return
	}
	s.Etcd.Cut()
	disk := s.Disk.Crash(nil)
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	s.Thaw()
	s.stop(ended)
	s.Etcd.Expire()
	s.Disk, s.stop = disk, nil
}

// Intercept sets what stands before the server's fragments, or with nil removes it.
func (s *Server) Intercept(i Interceptor) { s.intercept.Store(&i) }

type intercepted struct {
	*host.Host
	server *Server
}

func (h intercepted) Execute(ctx context.Context, fragment *peer.Fragment, targets []peer.Target) (part *query.Part, at []peer.Position, err error) {
	h.server.Queries.Add(1)
	run := func() (err error) {
		part, at, err = h.Host.Execute(ctx, fragment, targets)
		return err
	}
	if i := h.server.intercept.Load(); i == nil || *i == nil {
		err = run()
	} else if err = (*i)(ctx, targets, run); err != nil {
		part.Release()
		return nil, nil, err
	}
	return part, at, err
}

// Freeze keeps all that the server says from its callers until Thaw, as if its process were paused.
func (s *Server) Freeze() { s.thaw.CompareAndSwap(nil, new(make(chan struct{}))) }

// Thaw undoes Freeze.
func (s *Server) Thaw() {
	if thaw := s.thaw.Swap(nil); thaw != nil {
		close(*thaw)
	}
}

type freezable struct {
	net.Listener
	server *Server
}

func (l freezable) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return freezableConn{conn, l.server}, err
}

type freezableConn struct {
	net.Conn
	server *Server
}

func (c freezableConn) Write(data []byte) (int, error) {
	if thaw := c.server.thaw.Load(); thaw != nil {
		<-*thaw
	}
	return c.Conn.Write(data)
}
