package metrics

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/gamay-db/gamay/internal/service"
)

// statusTimeout keeps a table that is being changed from holding a scrape up. Kafka gets a second of it.
const statusTimeout = 3 * time.Second

// WatchTables adds the figures of each of a server's tables.
func (m *Metrics) WatchTables(s service.Service) {
	m.registry.MustRegister(&tables{list: func() (hosted []service.Hosted) {
		for name, entry := range s.Catalog().Tables {
			if t, err := s.Table(name); err == nil {
				def := t.Definition()
				hosted = append(hosted, service.Hosted{Table: name, Folder: entry.Folder, Streams: def != nil && def.HasSource(), Status: t.Status})
			}
		}
		return hosted
	}})
}

type tables struct {
	list func() []service.Hosted

	mu    sync.Mutex            // held for a whole scrape
	clock map[string]*freshness // by folder
}

// Describe says nothing, as the series differ from one scrape to the next.
func (*tables) Describe(chan<- *prometheus.Desc) {}

func (c *tables) Collect(out chan<- prometheus.Metric) {
	c.mu.Lock()
	defer c.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), statusTimeout)
	defer cancel()
	before := c.clock
	c.clock = map[string]*freshness{}
	var asking sync.WaitGroup // side by side, since each may wait for Kafka
	for _, t := range c.list() {
		fresh := before[t.Folder]
		if fresh == nil {
			fresh = newFreshness(time.Now())
		}
		c.clock[t.Folder] = fresh
		labels := prometheus.Labels{"table": t.Table}
		if t.Shard != "" {
			labels["shard"] = t.Shard
		}
		asking.Go(func() { series{out, labels}.collect(ctx, t, fresh) })
	}
	asking.Wait()
}

// A series writes metrics that share some labels.
type series struct {
	out    chan<- prometheus.Metric
	labels prometheus.Labels
}

// put takes at most one more label, as its name and its value.
func (s series) put(kind prometheus.ValueType, name, help string, value float64, label ...string) {
	labels := prometheus.Labels{}
	maps.Copy(labels, s.labels)
	if len(label) > 0 {
		labels[label[0]] = label[1]
	}
	s.out <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), kind, value)
}

func (s series) gauge(name, help string, value int64, label ...string) {
	s.put(prometheus.GaugeValue, name, help, float64(value), label...)
}

func (s series) counter(name, help string, value int64, label ...string) {
	s.put(prometheus.CounterValue, name, help, float64(value), label...)
}

func (s series) flag(name, help string, value bool, label ...string) {
	s.put(prometheus.GaugeValue, name, help, oneIf(value), label...)
}

var states = []string{"healthy", "paused", "stalled", "full", "stopped", "failed"}

func stateOf(status *service.Status) string {
	switch {
	case status.Failed:
		return "failed"
	case status.Stopped:
		return "stopped"
	case status.Full:
		return "full"
	case status.Paused:
		return "paused"
	case status.Problem != "":
		return "stalled"
	}
	return "healthy"
}

func (s series) collect(ctx context.Context, t service.Hosted, fresh *freshness) {
	asked, status := time.Now(), t.Status(ctx)
	state := stateOf(&status)
	for _, each := range states {
		s.flag("table_state", "1 for the state that the table is in.", each == state, "state", each)
	}
	if state == "failed" && status.Sealed+status.Consuming == 0 {
		return // its figures are unknown, and zeros would say that it is empty
	}
	s.storage(&status)
	const messagesHelp = "Messages taken in, rejected ones included."
	source := "kafka"
	if p := status.Postgres; p != nil {
		source = "postgres"
		s.gauge("postgres_retained_wal_bytes", "WAL that the table's slot keeps PostgreSQL from removing.", p.RetainedWAL, "slot", p.Slot)
		s.flag("postgres_snapshot_pending", "1 until the table has its snapshot.", p.Snapshot != nil)
	}
	s.counter("ingest_messages_total", messagesHelp, status.Streamed, "source", source)
	s.counter("ingest_messages_total", messagesHelp, status.Pushed, "source", "push")
	s.counter("ingest_rejected_total", "Messages that did not become rows.", status.Rejected)
	s.counter("ingest_unresolved_values_total", "Unchanged TOAST values that were stored as NULL.", status.Unresolved)
	if !t.Streams {
		return
	}
	s.gauge("ingest_lag_offsets", "Offsets still to read, over all partitions.", status.Lag)
	s.put(prometheus.GaugeValue, "ingest_staleness_seconds", "How far the table may be behind its topic.", fresh.staleness(asked, status.Status).Seconds())
	var newest time.Time
	for _, p := range status.Partitions {
		newest = later(newest, p.LastRecord)
	}
	if !newest.IsZero() {
		s.gauge("ingest_last_record_timestamp_seconds", "Timestamp of the newest record that was read.", newest.Unix())
	}
}

func (s series) storage(status *service.Status) {
	const segmentsHelp = "Segments that hold rows."
	s.gauge("table_rows", "Rows that a query sees.", status.Rows)
	s.gauge("table_dead_rows", "Replaced, truncated and expired rows that wait for a merge.", status.Dead)
	s.gauge("table_delete_markers", "Deletes that are remembered.", status.Markers)
	s.gauge("table_bytes", "Size of the segments.", status.Bytes)
	s.gauge("table_segments", segmentsHelp, int64(status.Sealed), "kind", "sealed")
	s.gauge("table_segments", segmentsHelp, int64(status.Consuming), "kind", "consuming")
	s.counter("table_merges_total", "Merges that have finished.", status.Merger.Merges)
	s.flag("table_merge_failed", "1 if the latest merge failed.", status.Merger.Problem != "")
	if status.Keyed {
		s.gauge("key_index_keys", "Keys in memory, deleted ones included.", int64(status.Keys))
		s.gauge("key_index_bytes", "Memory of the key index.", status.IndexBytes)
	}
}
