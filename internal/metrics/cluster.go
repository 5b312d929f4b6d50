package metrics

import (
	"strconv"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/gamay-db/gamay/internal/service"
)

// WatchMember adds how a member stands with its cluster, and the figures of the replicas that it holds. It takes the
// place of WatchTables, so that a sum over all members counts each replica once.
func (m *Metrics) WatchMember(c service.Cluster) {
	m.registry.MustRegister(&tables{list: c.Hosted}, prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		s, standing := series{out: out}, c.Standing()
		s.flag("cluster_etcd_reachable", "1 while this member follows etcd.", standing.FollowsEtcd)
		s.flag("cluster_is_controller", "1 on the elected controller.", standing.Elected)
		s.counter("peer_retries_total", "Calls that were sent again after a replica failed or declined.", standing.Retries)
		s.counter("peer_hedges_total", "Calls that were also sent to another replica while one was silent.", standing.Hedges)
		s.counter("peer_received_bytes_total", "Bytes of answers from servers.", standing.Received)
	}))
}

// WatchLayout adds the whole cluster as a member sees it.
func (m *Metrics) WatchLayout(c service.Cluster) { m.registry.MustRegister(layout{c}) }

type layout struct{ cluster service.Cluster }

// Describe says nothing, as the series differ from one scrape to the next.
func (layout) Describe(chan<- *prometheus.Desc) {}

func (c layout) Collect(out chan<- prometheus.Metric) {
	now := c.cluster.Layout()
	for _, role := range service.Roles {
		counts := map[string]int64{"live": 0, "draining": 0, "absent": 0}
		for _, member := range now.Members {
			if member.Is(role) {
				counts[member.State()]++
			}
		}
		for state, count := range counts {
			series{out, prometheus.Labels{"role": role}}.gauge("cluster_members", "Members that have a role.", count, "state", state)
		}
	}
	for _, t := range now.Tables {
		for _, shard := range t.Shards {
			s := series{out, prometheus.Labels{"table": t.Name, "shard": strconv.Itoa(shard.Number)}}
			s.gauge("cluster_replicas_wanted", "Replicas that the table's config asks for.", int64(t.Replication))
			s.gauge("cluster_replicas_ready", "Replicas that answer queries.", int64(shard.Ready()))
			s.flag("cluster_checkpoint_failed", "1 if the latest attempt at a checkpoint failed.", shard.CheckpointProblem != "")
			if saved := shard.Checkpoint; saved != nil {
				s.gauge("cluster_checkpoint_timestamp_seconds", "When the latest checkpoint was taken.", saved.Taken.Unix())
				s.gauge("cluster_checkpoint_bytes", "Size of the latest checkpoint.", saved.Bytes)
			}
		}
	}
}
