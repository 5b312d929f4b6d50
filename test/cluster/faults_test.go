package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/gamay-db/gamay/test/internal/gamay"
	"github.com/gamay-db/gamay/test/internal/stack"
)

// A drill is a cluster under traffic. Its broker is never harmed, so no query has an excuse to fail but an outage.
type drill struct {
	*rig
	traffic *traffic
	toKafka map[string]*stack.Link // by server
}

func TestAnswersStayExactThroughEveryFault(t *testing.T) {
	t.Parallel()
	r := startRig(t)
	d := drill{rig: r, toKafka: map[string]*stack.Link{}}
	r.add("controller-1", "controller")
	r.add("controller-2", "controller")
	r.broker = r.add("broker", "broker")
	for _, name := range []string{"server-1", "server-2", "server-3"} {
		d.startServer(name)
	}
	r.createOrders()
	r.createNotes()
	_, err := r.broker.Query(t.Context(), createTotalsSQL)
	must(t, err)
	r.settle()
	d.traffic = r.startTraffic()
	for _, fault := range []struct {
		name string
		run  func()
	}{
		{"none", d.flows},
		{"a server is killed", d.killServer},
		{"a server is paused past its lease", d.pauseServer},
		{"a server is cut off from etcd", d.isolateServer},
		{"a server is cut off from Kafka", d.starveServer},
		{"the table is rebuilt", d.rebuild},
		{"the controller is killed", d.killController},
		{"etcd is stopped", d.stopEtcd},
		{"the store is cut off", d.cutStore},
		{"a disk is wiped after Kafka has expired the history", d.wipeDisk},
		{"a server is added", d.addServer},
		{"a server is drained", d.drainServer},
		{"a shard loses all its replicas and their disks", d.loseShard},
		{"a server never comes back", d.loseServer},
	} {
		passed := t.Run(fault.name, func(t *testing.T) {
			r.t = t
			fault.run()
			d.everyReplicaEqualsTheModel()
			d.flows()
			d.traffic.with(func() {
				t.Logf("the slowest answer took %s", d.traffic.slowest.Round(time.Millisecond))
				d.traffic.slowest = 0
			})
		})
		if r.t = t; !passed {
			return
		}
	}
	d.traffic.with(func() {
		t.Logf("%d exact answers over %v events, %d pushes, and %d refusals during the outage",
			d.traffic.answers, d.traffic.seen, d.traffic.pushed, len(d.traffic.refusals))
	})
}

func (d drill) startServer(name string) {
	link, err := d.NewLink(d.brokers)
	must(d.t, err)
	d.toKafka[name] = link
	d.add(name, "server", "GAMAY_KAFKA_REWRITE="+d.brokers+"="+link.Address,
		"GAMAY_DEEP_STORE="+d.Store.URL()+"&timeout=2s") // a silent store is given up sooner than usual
}

// flows returns once a push has been taken, and queries of every kind have shown events that were written after the call.
func (d drill) flows() {
	d.t.Helper()
	tr, answers, pushed := d.traffic, 0, int64(0)
	ends := tr.ends()
	tr.with(func() { answers, pushed = tr.answers, tr.pushed })
	d.await("answers with new events", func(context.Context) (err error) {
		tr.with(func() {
			for part, end := range ends {
				if tr.seen[part] <= end || tr.answers < answers+6*askers {
					err = fmt.Errorf("%d answers have reached %v, not %v", tr.answers-answers, tr.seen, ends)
				}
			}
			if tr.pushed == pushed {
				err = errors.New("no push has been taken")
			}
			if len(tr.faults) > 0 {
				err = stack.Final(errors.Join(tr.faults[:min(len(tr.faults), 10)]...))
			}
		})
		return err
	})
}

func (d drill) everyReplicaEqualsTheModel() {
	d.t.Helper()
	layout := d.settle()
	d.traffic.writing.Lock()
	defer d.traffic.writing.Unlock()
	d.traffic.pushing.Lock()
	defer d.traffic.pushing.Unlock()
	d.await("every replica to answer", func(ctx context.Context) (err error) {
		if layout, err = d.broker.Layout(ctx); err != nil {
			return err
		}
		compared := 0
		for number, shard := range layout.Shards("orders") {
			for _, replica := range shard.Replicas {
				answer, err := d.broker.Query(ctx, rowsSQL+" ORDER BY id", "waitForSource=true", "useServer="+replica.Member, fmt.Sprint("useShard=", number))
				if err != nil {
					return err // it may be on the move
				}
				rows, err := d.traffic.rowsIn(answer)
				if want := d.traffic.rowsOf(number); err != nil || !slices.Equal(rows, want) {
					return stack.Final(errors.Join(err, fmt.Errorf("shard %d on %s has %d rows, which are not the model's %d",
						number, layout.Member(replica.Member).Name, len(rows), len(want))))
				}
				compared++
			}
		}
		for _, replica := range layout.Shards("notes")[0].Replicas {
			for _, sql := range []string{notesSQL, totalsSQL} {
				answer, err := d.broker.Query(ctx, sql, "waitForSource=true", "useServer="+replica.Member)
				if err != nil {
					return err
				}
				if d.traffic.with(func() { err = checkNotes(answer, d.traffic.pushed) }); err != nil {
					return stack.Final(fmt.Errorf("%s: %w", sql, err))
				}
			}
			compared++
		}
		if compared < (shards+1)*replication {
			return fmt.Errorf("there are only %d replicas", compared)
		}
		return nil
	})
}

// holders returns the servers of shard 0.
func (d drill) holders() (servers []*stack.Member) {
	d.t.Helper()
	layout := d.settle()
	for _, replica := range layout.Shards("orders")[0].Replicas {
		servers = append(servers, d.named(layout.Member(replica.Member).Name))
	}
	return servers
}

func (d drill) awaitLapse(m *stack.Member) {
	d.t.Helper()
	d.awaitLayout("the lease of "+m.Name+" to lapse", func(l gamay.Layout) bool { return !l.Member(m.Name).Live })
}

// pauseAndResume makes two changes that every replica has to take at the same offsets.
func (d drill) pauseAndResume() {
	d.t.Helper()
	d.post("/tables/orders/pauseConsumption", "")
	d.post("/tables/orders/resumeConsumption", "")
}

// One of a shard's two servers takes its checkpoints, so each fault befalls both in turn.
func (d drill) killServer() {
	for _, server := range d.holders() {
		server.Kill()
		d.flows()
		must(d.t, server.Start(d.t.Context()))
		d.settle()
	}
}

func (d drill) pauseServer() {
	for _, server := range d.holders() {
		must(d.t, server.Signal(syscall.SIGSTOP))
		d.awaitLapse(server)
		d.flows()
		d.awaitCheckpoints("orders", time.Now())
		must(d.t, server.Signal(syscall.SIGCONT))
		d.settle()
	}
}

// It goes on reading Kafka, and so past the offsets of changes that it does not hear of.
func (d drill) isolateServer() {
	server := d.holders()[0]
	server.ToEtcd.Cut()
	d.awaitLapse(server)
	d.pauseAndResume()
	d.flows()
	server.ToEtcd.Mend()
}

// It looks well and answers at once, with rows that grow ever older.
func (d drill) starveServer() {
	for _, server := range d.holders() {
		d.toKafka[server.Name].Cut()
		d.flows()
		d.flows()
		d.toKafka[server.Name].Mend()
		d.everyReplicaEqualsTheModel()
	}
}

func (d drill) rebuild() {
	_, err := d.broker.Run(d.t.Context(), "rebuild", "orders")
	must(d.t, err)
}

func (d drill) killController() {
	before := d.settle()
	elected := d.named(before.Member(before.Controller).Name)
	elected.Kill()
	d.awaitLayout("another controller", func(l gamay.Layout) bool { return l.Controller != "" && l.Controller != before.Controller })
	d.pauseAndResume()
	d.flows()
	must(d.t, elected.Start(d.t.Context()))
}

func (d drill) stopEtcd() {
	d.Etcd.Kill()
	d.flows()
	if _, err := d.broker.Post(d.t.Context(), "/schemas", []byte(schemaOf("other"))); err == nil || !strings.Contains(err.Error(), "etcd") {
		d.t.Errorf("a change without etcd gives %v", err)
	}
	d.awaitWarning("etcd")
	// With no catalog to tell it so, the broker still finds the replica that is left.
	server := d.named("server-1")
	server.Kill()
	d.flows()
	must(d.t, d.Etcd.Start(d.t.Context()))
	must(d.t, server.Start(d.t.Context()))
	d.post("/schemas", schemaOf("other"))
	d.awaitCheckpoints("orders", time.Now())
}

func (d drill) cutStore() {
	d.Store.Link.Cut()
	d.awaitWarning("deep store")
	d.flows()
	d.Store.Link.Mend()
	d.awaitCheckpoints("orders", time.Now())
}

// expireHistory deletes from Kafka what every replica and every checkpoint has.
func (d drill) expireHistory() {
	d.t.Helper()
	offsets := kadm.Offsets{}
	for part, end := range d.traffic.ends() {
		offsets.AddOffset(topic, int32(part), int64(end), -1)
		if end <= coldKeys {
			d.t.Fatal("the cold keys have not all been written")
		}
	}
	d.everyReplicaEqualsTheModel()
	for range 2 { // the first may have been under way
		d.awaitCheckpoints("orders", time.Now())
	}
	deleted, err := kadm.NewClient(d.kafka).DeleteRecords(d.t.Context(), offsets)
	must(d.t, errors.Join(err, deleted.Error()))
}

func (d drill) wipe(server *stack.Member) {
	d.t.Helper()
	server.Kill()
	must(d.t, os.RemoveAll(server.Dir))
}

func (d drill) wipeDisk() {
	d.expireHistory()
	server := d.holders()[0]
	old := d.settle().Member(server.Name).ID
	d.wipe(server)
	must(d.t, server.Start(d.t.Context()))
	d.awaitLayout("the wiped server to be replaced", func(l gamay.Layout) bool { return l.Member(old).Replicas == 0 })
}

func (d drill) addServer() {
	d.startServer("server-4")
	d.awaitLayout("the new server to get a replica", func(l gamay.Layout) bool { return l.Member("server-4").Replicas > 0 })
}

func (d drill) drainServer() {
	server := d.holders()[0]
	_, err := d.broker.Run(d.t.Context(), "cluster", "drain", server.Name)
	must(d.t, err)
	d.awaitLayout("the drain to end", func(l gamay.Layout) bool {
		return l.Member(server.Name).Draining && l.Member(server.Name).Replicas == 0
	})
	d.flows()
	must(d.t, server.Stop())
}

func (d drill) loseShard() {
	tr, servers := d.traffic, d.holders()
	tr.with(func() { tr.outage = true })
	for _, server := range servers {
		d.wipe(server)
	}
	d.await("a query to be refused", func(context.Context) (err error) {
		tr.with(func() {
			if !slices.ContainsFunc(tr.refusals, func(err error) bool { return strings.Contains(err.Error(), "shard ") }) {
				err = fmt.Errorf("none of %q names a shard", tr.refusals)
			}
		})
		return err
	})
	for _, server := range servers {
		must(d.t, server.Start(d.t.Context()))
	}
	d.everyReplicaEqualsTheModel()
	tr.with(func() { tr.outage = false })
}

func (d drill) loseServer() {
	server := d.holders()[0]
	for _, name := range []string{"controller-1", "controller-2"} {
		controller := d.named(name)
		must(d.t, controller.Stop())
		controller.Env = append(controller.Env, "GAMAY_REPLACE_AFTER=3s")
		must(d.t, controller.Start(d.t.Context()))
	}
	server.Kill()
	d.awaitLayout("its replicas to go elsewhere", func(l gamay.Layout) bool { return l.Member(server.Name).Replicas == 0 })
}

func (r *rig) awaitWarning(text string) {
	r.t.Helper()
	r.awaitLayout("a warning about "+text, func(l gamay.Layout) bool { return strings.Contains(fmt.Sprint(l.Warnings, l.Tables), text) })
}
