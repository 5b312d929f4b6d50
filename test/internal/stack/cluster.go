package stack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/gamay-db/gamay/test/internal/gamay"
)

// PeerSecret is what the members of a secure cluster share.
const PeerSecret = "peer-secret-only-for-tests"

// ClusterOptions say what a cluster is made of.
type ClusterOptions struct {
	Binary string // as in gamay.Command
	// Secure gives it SeaweedFS in place of a folder, and TLS and credentials between members, to etcd and to the store.
	Secure bool
	Tools  string   // the folder that test/cluster/install.sh fills
	Env    []string // for every member
}

// A Cluster is etcd, a deep store, and the members that have been added. Close it when done.
type Cluster struct {
	Etcd    *Etcd
	Store   *Store // nil unless it is secure
	Members []*Member

	group
	options ClusterOptions
	peers   Identity
	links   []*Link
}

// A Member is a gamay process that can be started again, on the same folder and ports.
type Member struct {
	*gamay.Server // the latest process
	Name          string
	Dir           string
	Env           []string // its settings; of two values for a variable, the later counts
	ToEtcd        *Link

	binary, listen string
	earlier        string // what its former processes printed
}

// StartCluster returns once etcd and the store answer.
func StartCluster(ctx context.Context, options ClusterOptions) (c *Cluster, err error) {
	c = &Cluster{options: options}
	if c.options.Tools, err = filepath.Abs(options.Tools); err != nil {
		return nil, err
	}
	if c.dir, err = os.MkdirTemp("", "gamay-cluster-"); err != nil {
		return nil, err
	}
	starts, ctx := errgroup.WithContext(ctx)
	starts.Go(func() error { return c.startEtcd(ctx) })
	if options.Secure {
		starts.Go(func() error { return c.startStore(ctx) })
		c.peers, err = c.NewIdentity("peers")
	}
	if err = errors.Join(err, starts.Wait()); err != nil {
		return nil, errors.Join(fmt.Errorf("%w\n%s", err, c.Logs()), c.Close())
	}
	return c, nil
}

// NewMember prepares a member with some roles, separated by commas, and does not start it.
func (c *Cluster) NewMember(name, roles string) (*Member, error) {
	toEtcd, err := c.NewLink(c.Etcd.address)
	if err != nil {
		return nil, err
	}
	m := &Member{Name: name, Dir: filepath.Join(c.dir, name), ToEtcd: toEtcd, binary: c.options.Binary, listen: freeAddress()}
	m.Env = []string{
		"GAMAY_ROLES=" + roles, "GAMAY_MEMBER_NAME=" + name, "GAMAY_DATA_DIR=" + m.Dir,
		"GAMAY_ETCD=" + c.Etcd.scheme + toEtcd.Address, "GAMAY_DEEP_STORE=file://" + filepath.Join(c.dir, "deep"),
	}
	if strings.Contains(roles, "server") {
		m.Env = append(m.Env, "GAMAY_PEER_LISTEN="+freeAddress())
	}
	if etcd := c.Etcd.identity; c.options.Secure {
		m.Env = append(m.Env,
			"GAMAY_ETCD_CA="+etcd.Certificate, "GAMAY_ETCD_CERT="+etcd.Certificate, "GAMAY_ETCD_KEY="+etcd.Key,
			"GAMAY_ETCD_USER=gamay", "GAMAY_ETCD_PASSWORD="+EtcdPassword,
			"GAMAY_PEER_TLS_CA="+c.peers.Certificate, "GAMAY_PEER_TLS_CERT="+c.peers.Certificate, "GAMAY_PEER_TLS_KEY="+c.peers.Key,
			"GAMAY_PEER_MUTUAL_TLS=true", "GAMAY_PEER_SECRET="+PeerSecret,
			"GAMAY_DEEP_STORE="+c.Store.URL(), "AWS_REGION=us-east-1",
			"AWS_ACCESS_KEY_ID="+AccessKey, "AWS_SECRET_ACCESS_KEY="+SecretKey, "AWS_SESSION_TOKEN=")
	}
	m.Env = append(m.Env, c.options.Env...)
	c.Members = append(c.Members, m)
	return m, nil
}

// Add starts a new member, and returns once it is ready.
func (c *Cluster) Add(ctx context.Context, name, roles string) (*Member, error) {
	m, err := c.NewMember(name, roles)
	if err != nil {
		return nil, err
	}
	return m, m.Start(ctx)
}

// Launch ends the member's process, if it has one, and runs a new one.
func (m *Member) Launch() (err error) {
	if m.Server != nil {
		m.earlier += m.Kill() + "---- started again\n"
	}
	m.Server, err = gamay.Launch(gamay.Command{Binary: m.binary, Args: []string{"serve"}, Env: slices.Clone(m.Env), Listen: m.listen})
	return err
}

// Start is Launch, and returns once the member is ready.
func (m *Member) Start(ctx context.Context) error {
	if err := m.Launch(); err != nil {
		return err
	}
	if err := m.AwaitReady(ctx); err != nil {
		return fmt.Errorf("%s: %w; it printed:\n%s", m.Name, err, tail(m.Output()))
	}
	return nil
}

// Printed returns the output of all the member's processes.
func (m *Member) Printed() string {
	if m.Server == nil {
		return m.earlier
	}
	return m.earlier + m.Output()
}

// NewLink returns a proxy to an address, which ends with the cluster.
func (c *Cluster) NewLink(target string) (*Link, error) {
	l, err := newLink(target)
	if err == nil {
		c.links = append(c.links, l)
	}
	return l, err
}

// Logs returns the end of what each program and member has printed.
func (c *Cluster) Logs() string {
	var text strings.Builder
	for _, m := range c.Members {
		fmt.Fprintf(&text, "==== %s\n%s\n", m.Name, tail(m.Printed()))
	}
	return c.group.Logs() + text.String()
}

// Close kills all processes and removes their files.
func (c *Cluster) Close() error {
	for _, m := range c.Members {
		if m.Server != nil {
			m.Kill()
		}
	}
	for _, l := range c.links {
		l.close()
	}
	return c.close()
}
