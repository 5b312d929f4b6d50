// Package metrics gives a server's figures to Prometheus. docs/operations.md lists them.
//
// Only requests and queries are counted here as they happen. Everything else is read from its owner at each scrape,
// so it costs nothing in between, and the series of a deleted table end with it. No label takes its value from a
// request: they are the names of tables, and words from fixed lists.
package metrics

import (
	"net/http"
	"runtime"
	"strconv"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/gamay-db/gamay/internal/broker"
)

// Metrics are those of one server, and serve themselves. Each Watch method is called at most once.
type Metrics struct {
	http.Handler
	registry prometheus.Registerer
	add      promauto.Factory

	requests      *prometheus.CounterVec
	queryDuration prometheus.Histogram
	queryErrors   *prometheus.CounterVec
}

// New returns the metrics that need no table.
func New(version string) *Metrics {
	all := prometheus.NewRegistry()
	m := &Metrics{
		Handler:  promhttp.HandlerFor(all, promhttp.HandlerOpts{}),
		registry: prometheus.WrapRegistererWithPrefix("gamay_", all),
	}
	m.add = promauto.With(m.registry)
	// These keep their usual names, which stock dashboards look for.
	all.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m.gauge("build_info", "Always 1.", prometheus.Labels{"version": version, "go_version": runtime.Version()}, func() float64 { return 1 })
	m.requests = m.add.NewCounterVec(prometheus.CounterOpts{Name: "http_requests_total", Help: "Requests that were answered."},
		[]string{"method", "route", "code"})
	m.queryDuration = m.add.NewHistogram(prometheus.HistogramOpts{
		Name: "query_duration_seconds", Help: "From a statement's text to its result or failure, without sending that.",
		Buckets: []float64{.0001, .00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60},
	})
	m.queryErrors = m.add.NewCounterVec(prometheus.CounterOpts{Name: "query_errors_total", Help: "Statements that failed."}, []string{"kind"})
	for _, kind := range broker.FailureKinds() {
		m.queryErrors.WithLabelValues(kind) // a series that begins at 1 shows no increase
	}
	return m
}

func (m *Metrics) gauge(name, help string, labels prometheus.Labels, read func() float64) {
	m.add.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help, ConstLabels: labels}, read)
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// WatchReadiness adds whether the server is ready.
func (m *Metrics) WatchReadiness(isReady func() bool) {
	m.gauge("ready", "1 unless the server is opening its tables or stopping.", nil, func() float64 { return oneIf(isReady()) })
}

// WatchQueries adds what a broker's queries hold.
func (m *Metrics) WatchQueries(b *broker.Broker) {
	m.gauge("queries_running", "Statements that have no answer yet.", nil, func() float64 { return float64(len(b.Running())) })
	m.watchQueue(b)
	m.gauge("query_memory_bytes", "Memory that queries hold.", nil, func() float64 {
		used, _ := b.Memory()
		return float64(used)
	})
	m.gauge("query_memory_limit_bytes", "Memory that queries may hold together.", nil, func() float64 {
		_, limit := b.Memory()
		return float64(limit)
	})
}

// CountQuery records how a statement went.
func (m *Metrics) CountQuery(response *broker.Response) {
	m.queryDuration.Observe(response.Elapsed().Seconds())
	if kind := response.FailureKind(); kind != "" {
		m.queryErrors.WithLabelValues(kind).Inc()
	}
}

// A Route counts the requests of one route.
type Route struct {
	counter func(status int) prometheus.Counter
	ok      func() prometheus.Counter // spares the usual answer a lookup by labels
}

// Route returns the counter of a method and a path with its variables unfilled. It has no series until it is used.
func (m *Metrics) Route(method, path string) *Route {
	counter := func(status int) prometheus.Counter {
		return m.requests.WithLabelValues(method, path, strconv.Itoa(status))
	}
	return &Route{counter, sync.OnceValue(func() prometheus.Counter { return counter(http.StatusOK) })}
}

// Count records one answer.
func (r *Route) Count(status int) {
	if status == http.StatusOK {
		r.ok().Inc()
	} else {
		r.counter(status).Inc()
	}
}
