package cluster

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/gamay-db/gamay/test/internal/gamay"
	"github.com/gamay-db/gamay/test/internal/stack"
)

func TestASecureCluster(t *testing.T) {
	t.Parallel()
	r := startRig(t)
	r.broker = r.add("front", "controller,broker")
	r.add("server-1", "server")
	r.add("server-2", "server")
	r.createOrders()
	r.createNotes()
	r.settle()
	for _, part := range []struct {
		name string
		run  func()
	}{
		{"a purge erases a deleted row everywhere", r.purgeErasesEverywhere},
		{"servers answer only their own cluster's brokers", r.serversRefuseStrangers},
		{"etcd and the store need their credentials", r.wrongCredentialsAreNamed},
		{"old checkpoints go", r.oldCheckpointsGo},
		{"dropped tables leave nothing", r.droppedTablesLeaveNothing},
		{"large files come back from the store", r.largeFilesComeBack},
	} {
		t.Run(part.name, func(t *testing.T) {
			r.t = t
			part.run()
		})
	}
}

// A mistake is a member's variables that differ from the cluster's, and what it must say of them.
type mistake struct {
	name, says string
	env        []string
}

const wrongSecret = "a-secret-that-nobody-knows"

func (r *rig) serversRefuseStrangers() {
	stranger, err := r.NewIdentity("stranger")
	must(r.t, err)
	const sql = "SELECT count(*) FROM orders"
	_, err = r.add("second-broker", "broker").Query(r.t.Context(), sql)
	must(r.t, err)
	mistakes := []mistake{
		{"wrong-secret", "secret", []string{"GAMAY_PEER_SECRET=" + wrongSecret}},
		{"wrong-certificate", "shard", []string{"GAMAY_PEER_TLS_CERT=" + stranger.Certificate, "GAMAY_PEER_TLS_KEY=" + stranger.Key}},
		{"wrong-authority", "certificate", []string{"GAMAY_PEER_TLS_CA=" + stranger.Certificate}},
		{"no-tls", "shard", []string{"GAMAY_PEER_TLS_CA=", "GAMAY_PEER_TLS_CERT=", "GAMAY_PEER_TLS_KEY=", "GAMAY_PEER_MUTUAL_TLS="}},
	}
	r.commit(mistakes, "broker", func(ctx context.Context, m *stack.Member) (string, error) {
		if err := m.AwaitReady(ctx); err != nil {
			return m.Output(), nil // it may find its mistake as it starts
		}
		answer, err := m.Query(ctx, sql)
		if refusal, refused := errors.AsType[gamay.QueryError](err); refused {
			return string(refusal), nil
		}
		return "", stack.Final(errors.Join(err, fmt.Errorf("its answer is %s", answer.Rows)))
	})
}

func (r *rig) wrongCredentialsAreNamed() {
	stranger, err := r.NewIdentity("outsider")
	must(r.t, err)
	toEtcd := []mistake{
		{"wrong-password", "etcd.*(password|authentication)", []string{"GAMAY_ETCD_PASSWORD=" + wrongSecret}},
		{"no-user", "etcd.*(user|permission)", []string{"GAMAY_ETCD_USER=", "GAMAY_ETCD_PASSWORD="}},
		{"other-prefix", "etcd.*permission", []string{"GAMAY_ETCD_PREFIX=/other"}},
		{"no-etcd-certificate", "etcd.*(tls|TLS|certificate|broken pipe|reset)", []string{"GAMAY_ETCD_CERT=", "GAMAY_ETCD_KEY="}},
		{"wrong-etcd-authority", "etcd.*certificate", []string{"GAMAY_ETCD_CA=" + stranger.Certificate}},
	}
	toStore := []mistake{
		{"wrong-key", "deep store.*check the secret key", []string{"AWS_SECRET_ACCESS_KEY=" + wrongSecret}},
		{"no-keys", "deep store.*AccessDenied", []string{"GAMAY_DEEP_STORE=" + r.Store.URL() + "&credentials=anonymous"}},
		{"wrong-store-authority", "deep store.*certificate", []string{"GAMAY_DEEP_STORE=" + regexp.MustCompile(`ca-file=.*`).ReplaceAllString(r.Store.URL(), "ca-file="+stranger.Certificate)}},
	}
	r.commit(append(toEtcd, toStore...), "controller", func(_ context.Context, m *stack.Member) (string, error) { return m.Output(), nil })
	layout := r.settle()
	for _, m := range toEtcd {
		if layout.Member(m.name).ID != "" {
			r.t.Errorf("%s has joined", m.name)
		}
	}
}

// commit makes each mistake in a member of its own, and waits until what listen hears of it names the cause.
func (r *rig) commit(mistakes []mistake, roles string, listen func(context.Context, *stack.Member) (string, error)) {
	r.t.Helper()
	for _, mistake := range mistakes {
		r.launch(mistake.name, roles, mistake.env...)
	}
	var listeners sync.WaitGroup // a broker tries for some seconds
	defer listeners.Wait()
	for _, mistake := range mistakes {
		m := r.named(mistake.name)
		saysWhy := func(ctx context.Context) error {
			said, err := listen(ctx, m)
			said = strings.ReplaceAll(said, m.Name, "NAME")
			if strings.Contains(said+m.Output(), wrongSecret) {
				return stack.Final(fmt.Errorf("it shows its secret: %s", said))
			}
			if err == nil && !regexp.MustCompile(mistake.says).MatchString(said) {
				err = fmt.Errorf("it says %q", said)
			}
			return err
		}
		listeners.Go(func() {
			if err := stack.Await(r.t.Context(), saysWhy); err != nil {
				r.t.Errorf("%s: %v", m.Name, err)
			}
			m.Kill()
		})
	}
}
