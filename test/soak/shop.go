package main

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gamay-db/gamay/test/internal/gamay"
)

const (
	countries = 20

	ordersSchema = `{"schemaName": %q, "enableColumnBasedNullHandling": true, "primaryKeyColumns": ["id"], "dimensionFieldSpecs": [
		{"name": "id", "dataType": "LONG"}, {"name": "country", "dataType": "INT"}, {"name": "cents", "dataType": "LONG"},
		{"name": "reference", "dataType": "STRING"}, {"name": "attributes", "dataType": "JSON"}]}`
	ordersTable = `{"tableName": %q, "tableType": "REALTIME", "upsertConfig": {"mode": "FULL"},
		"tableIndexConfig": {"rangeIndexColumns": ["cents"], "bloomFilterColumns": ["reference"], "jsonIndexColumns": ["attributes"]%s}}`
	ordersStream = `, "streamConfigs": {"stream.kafka.topic.name": %q, "stream.kafka.broker.list": %q, "realtime.segment.flush.threshold.rows": "%d"}`

	countersSchema = `{"schemaName": "counters", "enableColumnBasedNullHandling": true, "primaryKeyColumns": ["name"], "dimensionFieldSpecs": [
		{"name": "name", "dataType": "STRING"}, {"name": "hits", "dataType": "LONG"}, {"name": "gone", "dataType": "BOOLEAN"}]}`
	countersTable = `{"tableName": "counters", "tableType": "REALTIME",
		"upsertConfig": {"mode": "PARTIAL", "deleteRecordColumn": "gone", "partialUpsertStrategies": {"hits": "INCREMENT"}}}`

	totalsQuery = "SELECT country, count(*) AS orders, sum(cents) AS cents, max(cents) AS dearest FROM orders GROUP BY country"
)

// An order is the latest version of a key. Its reference and attributes follow from the version, and never repeat.
type order struct {
	exists                  bool
	country, cents, version int64
}

func (o order) weight() int64 { return o.version % 100 }

func (o order) json(id int) string {
	return fmt.Sprintf(`{"id":%d,"country":%d,"cents":%d,"reference":"ref-%d","attributes":{"weight":%d,"trace":"t%x"}}`,
		id, o.country, o.cents, o.version, o.weight(), o.version*2654435761)
}

// A shop is the server's source, and the model of what it should hold.
type shop struct {
	*gamay.Server
	kafka  *brokers
	random *rand.Rand

	orders   []order // by id
	counters []int64 // 0 for one that does not exist

	position, malformedEvents, pushed, checks int64
}

func newShop(server *gamay.Server, kafka *brokers, keys int) *shop {
	return &shop{Server: server, kafka: kafka, random: rand.New(rand.NewPCG(1, 2)), orders: make([]order, keys), counters: make([]int64, keys/5)}
}

// open creates and fills the tables. The one called control has the first orders, and never changes.
func (s *shop) open(ctx context.Context) error {
	stream := fmt.Sprintf(ordersStream, topic, s.kafka.ListenAddrs()[0], len(s.orders)/5)
	for _, table := range [][2]string{
		{fmt.Sprintf(ordersSchema, "orders"), fmt.Sprintf(ordersTable, "orders", stream)},
		{fmt.Sprintf(ordersSchema, "control"), fmt.Sprintf(ordersTable, "control", "")},
		{countersSchema, countersTable},
	} {
		if err := s.CreateTable(ctx, table[0], table[1]); err != nil {
			return err
		}
	}
	if _, err := s.Query(ctx, "CREATE MATERIALIZED VIEW totals AS "+totalsQuery); err != nil {
		return err
	}
	var events []*kgo.Record
	var rows []byte
	for id := range s.orders {
		events = append(events, s.write(id))
		rows = fmt.Appendln(rows, s.orders[id].json(id))
	}
	if _, err := s.Push(ctx, "control", rows); err != nil {
		return err
	}
	if _, err := s.Post(ctx, "/tables/control/compact", nil); err != nil {
		return err
	}
	return s.kafka.producer.ProduceSync(ctx, events...).FirstErr()
}

func (s *shop) event(id int, op, after string) *kgo.Record {
	s.position++
	return &kgo.Record{
		Key:   fmt.Appendf(nil, `{"id":%d}`, id),
		Value: fmt.Appendf(nil, `{"op":%q,"after":%s,"source":{"connector":"postgresql","lsn":%d}}`, op, after, s.position),
	}
}

func (s *shop) write(id int) *kgo.Record {
	op := "c"
	if s.orders[id].exists {
		op = "u"
	}
	s.orders[id] = order{true, s.random.Int64N(countries), s.random.Int64N(1_000_000), s.position}
	return s.event(id, op, s.orders[id].json(id))
}

// change makes so many changes to orders, and a fifth as many to counters.
func (s *shop) change(ctx context.Context, changes int) error {
	var events []*kgo.Record
	for range changes {
		switch id, dice := s.random.IntN(len(s.orders)), s.random.IntN(200); {
		case dice == 0:
			s.malformedEvents++
			events = append(events, s.event(id, "u", fmt.Sprintf(`{"id":%d,"cents":"about %d"}`, id, s.position)))
		case dice <= 20 && s.orders[id].exists:
			s.orders[id] = order{}
			deletion := s.event(id, "d", "null")
			events = append(events, deletion, &kgo.Record{Key: deletion.Key})
		default:
			events = append(events, s.write(id))
		}
	}
	if err := s.kafka.producer.ProduceSync(ctx, events...).FirstErr(); err != nil {
		return err
	}
	return s.count(ctx, changes/5)
}

// count pushes changes to counters, and one malformed line.
func (s *shop) count(ctx context.Context, changes int) error {
	lines := fmt.Appendf(nil, "{\"name\":\"page-0\",\"hits\":\"after %d\"}\n", s.pushed)
	for range changes {
		if id, hits := s.random.IntN(len(s.counters)), s.random.Int64N(10); hits == 0 {
			s.counters[id] = 0
			lines = fmt.Appendf(lines, "{\"name\":\"page-%d\",\"gone\":true}\n", id)
		} else {
			s.counters[id] += hits
			lines = fmt.Appendf(lines, "{\"name\":\"page-%d\",\"hits\":%d}\n", id, hits)
		}
	}
	s.pushed += int64(changes) + 1
	rejected, err := s.Push(ctx, "counters", lines)
	if err == nil && rejected != 1 {
		err = fmt.Errorf("a push with one malformed line had %d rejected", rejected)
	}
	return err
}
