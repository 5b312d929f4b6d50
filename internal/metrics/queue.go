package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/gamay-db/gamay/internal/broker"
)

func (m *Metrics) watchQueue(b *broker.Broker) {
	m.gauge("queries_waiting", "Queries that wait for a turn, or for answers to be read.", nil, func() float64 {
		load := b.Load()
		return float64(load.Waiting + load.Starved)
	})
	m.add.NewCounterFunc(prometheus.CounterOpts{Name: "query_restarts_total", Help: "Queries that gave way to others for lack of memory, and began again."},
		func() float64 { return float64(b.Load().StartedOver) })
}
