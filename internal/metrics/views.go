package metrics

import (
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/gamay-db/gamay/internal/materialized"
)

// WatchViews adds the figures of each materialized view.
func (m *Metrics) WatchViews(set *materialized.Set) { m.registry.MustRegister(views{set}) }

type views struct{ set *materialized.Set }

// Describe says nothing, as the series differ from one scrape to the next.
func (views) Describe(chan<- *prometheus.Desc) {}

func (c views) Collect(out chan<- prometheus.Metric) {
	_, limit := c.set.Memory()
	series{out: out}.gauge("view_memory_limit_bytes", "Memory that materialized views may hold together.", limit)
	for name, view := range c.set.All() {
		s, status := series{out, prometheus.Labels{"view": name}}, view.Status()
		for _, each := range []materialized.State{materialized.Building, materialized.Ready, materialized.Failed} {
			s.flag("view_state", "1 for the state that the view is in.", each == status.State, "state", strings.ToLower(string(each)))
		}
		s.gauge("view_rows", "Rows that a query sees.", status.Rows)
		s.gauge("view_memory_bytes", "Memory of the view's rows and state.", status.Bytes)
		s.put(prometheus.GaugeValue, "view_behind_seconds", "How long the view has known of changes that it does not show yet.", status.Behind.Seconds())
		s.counter("view_changes_total", "Rows that came to or went from the view's tables.", status.Changes)
		s.counter("view_builds_total", "Times that the view was built from all of its tables' rows.", status.Builds)
	}
}
