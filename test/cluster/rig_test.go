package cluster

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gamay-db/gamay/test/internal/gamay"
	"github.com/gamay-db/gamay/test/internal/stack"
)

const (
	tools       = "../../bin/cluster"
	topic       = "shop.public.orders"
	replication = 2
)

var logsTo = flag.String("logs", "", "write all that each member printed into this `folder`")

// A rig is a secure cluster with short leases, and a Kafka.
type rig struct {
	*stack.Cluster
	t       *testing.T
	kafka   *kgo.Client
	brokers string
	broker  *stack.Member
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startRig(t *testing.T) *rig {
	kafka, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(partitions, topic))
	must(t, err)
	t.Cleanup(kafka.Close)
	r := &rig{t: t, brokers: kafka.ListenAddrs()[0]}
	r.kafka, err = kgo.NewClient(kgo.SeedBrokers(r.brokers), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0))
	must(t, err)
	t.Cleanup(r.kafka.Close)
	r.Cluster, err = stack.StartCluster(t.Context(), stack.ClusterOptions{Secure: true, Tools: tools, Env: []string{
		"GAMAY_KAFKA=" + r.brokers, "GAMAY_LEASE_TIME=2s", "GAMAY_CHECKPOINT_INTERVAL=1s",
		"GAMAY_REPLACE_AFTER=1h", "GAMAY_QUERY_TIMEOUT=2m", // so that a slow machine moves nothing and fails no query
	}})
	must(t, err)
	t.Cleanup(func() {
		for _, m := range r.Members {
			for _, unwanted := range []string{stack.EtcdPassword, stack.PeerSecret, stack.SecretKey, "panic: ", "DATA RACE"} {
				if strings.Contains(m.Printed(), unwanted) {
					t.Errorf("%s printed %q", m.Name, unwanted)
				}
			}
			keepLog(t, m.Name, m.Printed())
		}
		keepLog(t, "all", r.Logs())
		if t.Failed() && *logsTo == "" {
			t.Log(r.Logs())
		}
		must(t, r.Close())
	})
	return r
}

func keepLog(t *testing.T, name, text string) {
	if *logsTo != "" {
		must(t, os.WriteFile(filepath.Join(*logsTo, t.Name()+"-"+name+".log"), []byte(text), 0o600))
	}
}

// add starts a member whose variables are the cluster's and some more.
func (r *rig) add(name, roles string, env ...string) *stack.Member {
	r.t.Helper()
	m := r.launch(name, roles, env...)
	must(r.t, m.AwaitReady(r.t.Context()))
	return m
}

func (r *rig) launch(name, roles string, env ...string) *stack.Member {
	r.t.Helper()
	m, err := r.NewMember(name, roles)
	must(r.t, err)
	m.Env = append(m.Env, env...)
	must(r.t, m.Launch())
	return m
}

func (r *rig) named(name string) *stack.Member {
	r.t.Helper()
	for _, m := range r.Members {
		if m.Name == name {
			return m
		}
	}
	r.t.Fatalf("there is no member %q", name)
	return nil
}

func (r *rig) await(what string, check func(context.Context) error) {
	r.t.Helper()
	if err := stack.Await(r.t.Context(), check); err != nil {
		r.t.Fatalf("waiting for %s: %v", what, err)
	}
}

func (r *rig) awaitLayout(what string, holds func(gamay.Layout) bool) (layout gamay.Layout) {
	r.t.Helper()
	r.await(what, func(ctx context.Context) (err error) {
		if layout, err = r.broker.Layout(ctx); err == nil && !holds(layout) {
			err = fmt.Errorf("the cluster is %+v", layout)
		}
		return err
	})
	return layout
}

// settle waits until there is a controller, and every shard has just its replicas, all of them ready.
func (r *rig) settle() gamay.Layout {
	r.t.Helper()
	return r.awaitLayout("all replicas to be ready", func(l gamay.Layout) bool {
		settled := l.Controller != "" && len(l.Tables) > 0
		for _, table := range l.Tables {
			for _, shard := range table.Shards {
				settled = settled && len(shard.Replicas) == replication
				for _, replica := range shard.Replicas {
					settled = settled && replica.State == "READY" && l.Member(replica.Member).Live
				}
			}
		}
		return settled
	})
}

// awaitCheckpoints returns once every shard of a table has one that was taken after a time.
func (r *rig) awaitCheckpoints(table string, after time.Time) {
	r.t.Helper()
	r.awaitLayout("a checkpoint of every shard", func(l gamay.Layout) bool {
		taken := len(l.Shards(table)) > 0
		for _, shard := range l.Shards(table) {
			taken = taken && shard.Checkpoint.Taken.After(after)
		}
		return taken
	})
}

// post asks again while the answer is 503, as it is when a slow machine has let a lease lapse.
func (r *rig) post(path, body string) {
	r.t.Helper()
	r.await("POST "+path, func(ctx context.Context) error {
		_, err := r.broker.Post(ctx, path, []byte(body))
		if err != nil && strings.Contains(err.Error(), "503 Service Unavailable") {
			r.t.Log(err)
			return err
		}
		return stack.Final(err)
	})
}

func schemaOf(table string) string {
	return fmt.Sprintf(`{"schemaName": %q, "primaryKeyColumns": ["id"], "dimensionFieldSpecs": [
		{"name": "id", "dataType": "LONG"}, {"name": "part", "dataType": "LONG"}, {"name": "seq", "dataType": "LONG"},
		{"name": "amount", "dataType": "LONG"}, {"name": "note", "dataType": "STRING"}]}`, table)
}

// createOrders makes the sharded table that reads the topic. Its segments are small, so it seals and merges often.
func (r *rig) createOrders() {
	r.t.Helper()
	r.post("/schemas", schemaOf("orders"))
	r.post("/tables", fmt.Sprintf(`{"tableName": "orders", "tableType": "REALTIME", "upsertConfig": {"mode": "FULL"},
		"segmentsConfig": {"replication": "%d", "shards": %d},
		"ingestionConfig": {"streamIngestionConfig": {"streamConfigMaps": [{
			"streamType": "kafka", "stream.kafka.topic.name": %q, "stream.kafka.broker.list": %q,
			"stream.kafka.consumer.prop.auto.offset.reset": "smallest", "realtime.segment.flush.threshold.rows": "500"}]}}}`,
		replication, shards, topic, r.brokers))
}

// record renders a change as Debezium does. Its lsn must rise within a partition.
func record(r row, note string, deletes bool, lsn int64) *kgo.Record {
	change := fmt.Sprintf(`"op":"u","before":null,"after":{"id":%d,"part":%d,"seq":%d,"amount":%d,"note":%q}`, r.id, r.part, r.seq, r.amount, note)
	if deletes {
		change = fmt.Sprintf(`"op":"d","before":{"id":%d},"after":null`, r.id)
	}
	return &kgo.Record{
		Topic: topic, Partition: int32(r.part), Key: fmt.Appendf(nil, `{"id":%d}`, r.id),
		Value: fmt.Appendf(nil, `{%s,"source":{"connector":"postgresql","snapshot":"false","table":"orders","lsn":%d}}`, change, lsn),
	}
}
