package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"time"

	"github.com/gamay-db/gamay/internal/access"
	"github.com/gamay-db/gamay/internal/broker"
	"github.com/gamay-db/gamay/internal/cluster"
	"github.com/gamay-db/gamay/internal/cluster/deepstore"
	"github.com/gamay-db/gamay/internal/cluster/kv"
	"github.com/gamay-db/gamay/internal/cluster/peer"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/service"
	"github.com/gamay-db/gamay/internal/vfs"
	"github.com/gamay-db/gamay/internal/web"
)

// A membership is what a member needs from outside. None of it has been connected to yet.
type membership struct {
	cluster.Config
	certificate *access.Watched[tls.Certificate] // the one for other members; may be nil
}

// prepareMember reads what the flags name and binds the peers' address, so that a mistake is found before any wait.
func (o *serveOptions) prepareMember(log *slog.Logger) (_ *membership, err error) {
	m := &membership{Config: cluster.Config{
		FS: vfs.OS, Dir: o.dataDir, Ingest: o.ingestOptions(), Engine: broker.NewEngine(o.querySettings()), ViewMemory: int64(o.viewMemory), Log: log,
		LeaseTime: time.Duration(o.member.leaseTime), ReplaceAfter: time.Duration(o.member.replaceAfter), CheckpointEvery: time.Duration(o.member.checkpointInterval),
	}}
	defer func() {
		if err != nil {
			m.close()
		}
	}()
	peers, err := o.member.load(o.member.has(service.ServerRole))
	if err != nil {
		return nil, err
	}
	m.Security, m.certificate = peer.Security{TLS: peers.tls, Secret: peers.secret}, peers.certificate
	if m.Etcd, err = o.member.dialEtcd(); err != nil {
		return nil, err
	}
	if m.Pushes, err = o.member.openPushes(m.Ingest, log); err != nil {
		return nil, err
	}
	if o.member.has(service.ServerRole) || o.member.has(service.ControllerRole) {
		if m.Store, err = deepstore.Open(o.member.deepStore); err != nil {
			return nil, fmt.Errorf("--deep-store: %w", err)
		}
	}
	if !o.member.has(service.ServerRole) {
		return m, nil
	}
	a, err := resolve("--peer-listen", o.member.peerListen)
	if err == nil {
		err = peers.admit(a, o.noAuth, log)
	}
	if err == nil {
		m.Peers, err = a.bind()
	}
	return m, err
}

func (o *memberOptions) dialEtcd() (kv.Store, error) {
	password, err := readSecret("--etcd-password-file", o.etcdPasswordFile, etcdPasswordVariable)
	if err != nil {
		return nil, err
	}
	if (o.etcdUser == "") != (password == "") {
		return nil, errors.New("--etcd-user goes together with --etcd-password-file or " + etcdPasswordVariable)
	}
	store, err := o.dial(kv.Config{
		Endpoints: strings.Split(o.etcd, ","), Prefix: o.etcdPrefix,
		CAFile: o.etcdCA, CertFile: o.etcdCert, KeyFile: o.etcdKey, User: o.etcdUser, Password: password,
	})
	if err != nil {
		return nil, fmt.Errorf("--etcd: %w", err)
	}
	return store, nil
}

func (o *memberOptions) openPushes(options ingest.Options, log *slog.Logger) (_ *ingest.Pushes, err error) {
	if o.kafka == "" {
		return nil, nil
	}
	var properties []byte
	if o.kafkaConfig != "" {
		if properties, err = readPrivately("--kafka-config", o.kafkaConfig); err != nil {
			return nil, err
		}
	}
	pushes, err := ingest.OpenPushes(o.kafka, properties, options, log)
	if err != nil {
		return nil, fmt.Errorf("--kafka: %w", err)
	}
	return pushes, nil
}

// close ignores failures, since nothing that it closes holds anything unwritten.
func (m *membership) close() {
	if m.Peers != nil {
		_ = m.Peers.Close()
	}
	if m.Pushes != nil {
		m.Pushes.Close()
	}
	if m.Store != nil {
		m.Store.Close()
	}
	if m.Etcd != nil {
		_ = m.Etcd.Close()
	}
}

// describeSelf returns what other members and clients are told of this one.
func (o *serveOptions) describeSelf(front *frontDoor, peers net.Listener) state.Member {
	// A member that listens everywhere is known by the name that it gives to other members, unless clients have another.
	reached := func(bound *net.TCPAddr, advertised hostPort) string {
		if advertised.host == "" && bound.IP.IsUnspecified() {
			advertised.host = o.member.peerAdvertise.host
		}
		return reachedAt(bound, advertised)
	}
	api := reached(front.bound[0], hostPort{})
	self := state.Member{Name: cmp.Or(o.member.name, api), HTTP: front.scheme + api, Release: version()}
	for _, role := range o.member.roles {
		self.Roles = append(self.Roles, state.Role(role))
	}
	if self.Is(state.Broker) {
		self.Broker = front.scheme + reached(front.bound[len(front.bound)-1], o.advertise)
	}
	if peers != nil {
		self.Peer = reachedAt(peers.Addr().(*net.TCPAddr), o.member.peerAdvertise)
	}
	return self
}

// join waits for etcd until ctx ends, and opens the handler.
func (m *membership) join(ctx context.Context, o *serveOptions, front *frontDoor, handler *web.Handler) (*backend, error) {
	m.Self, m.Announce = o.describeSelf(front, m.Peers), handler.Announce
	member, err := cluster.Join(ctx, m.Config)
	if err != nil {
		return nil, err
	}
	if o.member.takesQueries() {
		o.openHandler(handler, front, member, broker.NewRouting(member.Router(), m.Engine, member, o.querySettings(), m.Log))
	} else {
		handler.OpenAsServer(member)
	}
	return &backend{Service: member, failed: member.Failed(), leave: member.Leave, close: member.Close}, nil
}
