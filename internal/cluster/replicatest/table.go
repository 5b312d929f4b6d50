package replicatest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/schema"
)

// Partitions is how many each table's topic has. A key's is the key modulo this.
const Partitions = 4

// A Table upserts by id, and has the columns id, n and era. It reads the topic of its name.
type Table struct {
	Name                string
	Shards, Replication int // 1 if zero
	// Era is what the config adds to n to make the column era, so each row tells under which config it was read.
	Era            int
	NoStream       bool
	AutoAddColumns bool
	Brokers        string // in place of the cluster's Kafka

	cluster *Cluster
	lsn     int
}

// Create makes a table and its topic, and waits until all its replicas are ready.
func (c *Cluster) Create(t Table) *Table {
	c.t.Helper()
	t.cluster = c
	c.Check(c.Kafka.CreateTopic(t.Name, Partitions, nil))
	columns, err := schema.ParseSchema(fmt.Appendf(nil, `{"schemaName":%q,"primaryKeyColumns":["id"],"dimensionFieldSpecs":[
		{"name":"id","dataType":"INT"},{"name":"n","dataType":"INT"},{"name":"era","dataType":"INT"}]}`, t.Name))
	c.Check(err)
	c.Check(c.Control.Store(c.Context(), define.CreateConfigs(define.Configs{Schema: columns, Tables: []*schema.Table{t.config()}})))
	t.AwaitReady()
	return &t
}

func (t *Table) config() *schema.Table {
	stream := fmt.Sprintf(`,"streamIngestionConfig":{"streamConfigMaps":[{"streamType":"kafka","stream.kafka.topic.name":%q,"stream.kafka.broker.list":%q}]}`,
		t.Name, cmp.Or(t.Brokers, t.cluster.Kafka.ListenAddrs()[0]))
	if t.NoStream {
		stream = ""
	}
	config, err := schema.ParseTable(fmt.Appendf(nil, `{"tableName":%q,"tableType":"REALTIME","upsertConfig":{"mode":"FULL"},
		"segmentsConfig":{"shards":%d,"replication":"%d"},
		"ingestionConfig":{"debeziumConfig":{"autoAddColumns":%t},"transformConfigs":[{"columnName":"era","transformFunction":"n + %d"}]%s}}`,
		t.Name, cmp.Or(t.Shards, 1), cmp.Or(t.Replication, 1), t.AutoAddColumns, t.Era, stream))
	t.cluster.Check(err)
	return config
}

// Update stores the config that the table's fields now describe.
func (t *Table) Update() {
	t.cluster.t.Helper()
	t.cluster.Check(t.cluster.Control.Store(t.cluster.Context(), define.UpdateTable(t.config())))
}

// Generation returns the one that queries read.
func (t *Table) Generation() *state.Generation { return t.cluster.Registry.View().GenerationOf(t.Name) }

// Report returns what a server says of its replica of a shard.
func (t *Table) Report(v *registry.View, shard int, s *Server) state.Report {
	return v.Reports[state.Replica{Shard: v.GenerationOf(t.Name).Shard(shard), Member: s.ID}]
}

// Holders returns the servers on which a shard is placed.
func (t *Table) Holders(shard int) []*Server {
	placement := t.Generation().Shards[shard]
	return slices.DeleteFunc(slices.Clone(t.cluster.Servers), func(s *Server) bool { return !placement.Has(s.ID) })
}

// AwaitReady waits until every replica on a running server is ready, and has done every step.
func (t *Table) AwaitReady() {
	t.cluster.t.Helper()
	t.cluster.Await("the replicas of "+t.Name+" are ready", func(v *registry.View) bool {
		g := v.GenerationOf(t.Name)
		return !slices.ContainsFunc(g.Replicas(), func(r state.Replica) bool {
			report := v.Reports[r]
			return v.IsPresent(r.Member) && (report.Phase != state.Ready || report.Stopped || report.Step < g.LastStep().Number)
		})
	})
}

// Put produces a version of each of some keys.
func (t *Table) Put(n int, ids ...int) {
	t.cluster.t.Helper()
	records := make([]*kgo.Record, len(ids))
	for i, id := range ids {
		records[i] = t.event(id, "u", fmt.Sprintf(`{"id":%d,"n":%d}`, id, n))
	}
	t.produce(records...)
}

// PutRow produces a version of a key with any fields.
func (t *Table) PutRow(id int, row string) { t.produce(t.event(id, "u", row)) }

// Truncate produces a truncate, which only shard 0 reads.
func (t *Table) Truncate() {
	record := t.event(0, "t", "null")
	record.Key = nil
	t.produce(record)
}

func (t *Table) event(id int, op, after string) *kgo.Record {
	t.lsn++
	return &kgo.Record{
		Topic: t.Name, Partition: int32(id % Partitions), Key: fmt.Appendf(nil, `{"id":%d}`, id),
		Value: fmt.Appendf(nil, `{"op":%q,"before":null,"after":%s,"source":{"connector":"postgresql","lsn":%d}}`, op, after, t.lsn),
	}
}

func (t *Table) produce(records ...*kgo.Record) {
	t.cluster.t.Helper()
	t.cluster.Check(t.cluster.producer.ProduceSync(t.cluster.Context(), records...).FirstErr())
}

// Push pushes a body through the cluster's broker.
func (t *Table) Push(body string) (accepted, rejected int64) {
	t.cluster.t.Helper()
	accepted, rejected, err := t.cluster.Router.Table(t.Name).Push(t.cluster.Context(), strings.NewReader(body), ingest.PushOptions{})
	t.cluster.Check(err)
	return accepted, rejected
}

// Expire has Kafka forget all that the table's topic holds.
func (t *Table) Expire() {
	for _, p := range t.cluster.Kafka.PartitionInfos(t.Name) {
		t.cluster.Check(t.cluster.Kafka.DeleteRecords(t.Name, p.Partition, p.HighWatermark))
	}
}

// Checkpoint returns once each shard has a checkpoint with all that was produced.
func (t *Table) Checkpoint() {
	c := t.cluster
	c.t.Helper()
	g := t.Generation()
	for shard := range g.Shards {
		for _, s := range t.Holders(shard) {
			if s.IsRunning() {
				c.Rows(fmt.Sprintf("SET waitForSource=true; SET useServer='%s'; SET useShard=%d; SELECT count(*) FROM %s", s.ID, shard, t.Name))
			}
		}
	}
	ends, err := c.Pushes.End(c.Context(), g.ID)
	c.Check(err)
	wanted := state.Offsets{Stream: map[int32]int64{}, Pushes: ends}
	for _, p := range c.Kafka.PartitionInfos(t.Name) {
		wanted.Stream[p.Partition] = p.HighWatermark
	}
	c.Check(c.Router.Table(t.Name).Seal(c.Context()))
	c.Await(t.Name+" has checkpoints", func(v *registry.View) bool {
		for shard := range g.Shards {
			if latest := v.Checkpoints[g.Shard(shard)]; latest.Index == "" || !latest.Cursors.Covers(wanted.OfShard(shard, len(g.Shards))) {
				return false
			}
		}
		return true
	})
}
