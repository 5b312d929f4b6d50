package live

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gamay-db/gamay/test/internal/stack"
)

// follow creates a table without a key, in which a record that is read twice would show.
func (s *server) follow(t *testing.T, table, topic string, settings stack.Settings) {
	t.Helper()
	schema := object{"schemaName": table, "dimensionFieldSpecs": []object{{"name": "id", "dataType": "INT"}}}
	config := object{"tableName": table, "tableType": "REALTIME", "ingestionConfig": object{"streamIngestionConfig": streamOf(topic, settings)}}
	check(t, s.CreateTable(ctx, toJSON(schema), toJSON(config)))
}

// awaitIDs waits until a table has each id from 0 to before end, once.
func (s *server) awaitIDs(t *testing.T, table string, end int) {
	t.Helper()
	sql := "SELECT count(*), count(DISTINCT id), CAST(max(id) AS INT) FROM " + table
	check(t, stack.Await(ctx, s.gives(table, sql, fmt.Sprintf("[[%d,%d,%d]]", end, end, end-1))))
}

// awaitProblem waits until a table's status gives a cause with that text in it.
func (s *server) awaitProblem(t *testing.T, table, text string) {
	t.Helper()
	check(t, stack.Await(ctx, func(ctx context.Context) error {
		status, err := s.Status(ctx, table)
		if state := status.IngestionStatus; err == nil && (state.IngestionState != "UNHEALTHY" || !strings.Contains(state.ErrorMessage, text)) {
			err = fmt.Errorf("table %s is %+v; want UNHEALTHY with %q", table, state, text)
		}
		return err
	}))
}

func newProducer(t *testing.T, topic string, options ...kgo.Opt) *kgo.Client {
	t.Helper()
	check(t, live.Kafka.CreateTopic(ctx, topic, 3))
	producer, err := live.Kafka.NewClient(append(options, kgo.DefaultProduceTopic(topic), kgo.RecordPartitioner(kgo.RoundRobinPartitioner()))...)
	check(t, err)
	t.Cleanup(producer.Close)
	return producer
}

func produce(t *testing.T, producer *kgo.Client, from, to int) {
	t.Helper()
	var records []*kgo.Record
	for id := from; id < to; id++ {
		records = append(records, kgo.StringRecord(toJSON(object{"id": id})))
	}
	check(t, producer.ProduceSync(ctx, records...).FirstErr())
}

func TestSecuredListeners(t *testing.T) {
	sasl := func(mechanism, module, password string) stack.Settings {
		return stack.Settings{
			"stream.kafka.broker.list": live.Kafka.SASL, "security.protocol": "SASL_PLAINTEXT", "sasl.mechanism": mechanism,
			"sasl.jaas.config": fmt.Sprintf("org.apache.kafka.common.security.%s required username=%q password=%q;", module, stack.User, password),
		}
	}
	tls := stack.Settings{"stream.kafka.broker.list": live.Kafka.TLS, "security.protocol": "SSL"}
	produce(t, newProducer(t, "secured"), 0, 100)
	gamay := serve(t, "secured")
	for _, c := range []struct {
		table    string
		settings stack.Settings
		problem  string
	}{
		{"plain", sasl("PLAIN", "plain.PlainLoginModule", stack.Password), ""},
		{"scram", sasl("SCRAM-SHA-512", "scram.ScramLoginModule", stack.Password), ""},
		{"tls", tls.With(stack.Settings{"ssl.truststore.type": "PEM", "ssl.truststore.location": live.Kafka.Certificate}), ""},
		{"wrong_password", sasl("SCRAM-SHA-512", "scram.ScramLoginModule", "misspelt"), "SASL"},
		{"without_sasl", stack.Settings{"stream.kafka.broker.list": live.Kafka.SASL}, "SASL"},
		{"without_truststore", tls, "certificate"},
		{"without_tls", stack.Settings{"stream.kafka.broker.list": live.Kafka.TLS}, "TLS"},
	} {
		t.Run(c.table, func(t *testing.T) {
			if gamay.follow(t, c.table, "secured", c.settings); c.problem == "" {
				gamay.awaitIDs(t, c.table, 100)
			} else {
				gamay.awaitProblem(t, c.table, c.problem)
			}
		})
	}
}

func TestTransactions(t *testing.T) {
	producer := newProducer(t, "transacted", kgo.TransactionalID("writer"))
	gamay := serve(t, "transacted")
	gamay.follow(t, "early", "transacted", nil)
	write := func(from, to int, end kgo.TransactionEndTry) {
		check(t, producer.BeginTransaction())
		produce(t, producer, from, to)
		check(t, producer.EndTransaction(ctx, end))
	}
	write(0, 100, kgo.TryCommit)
	write(1000, 1100, kgo.TryAbort)
	write(100, 200, kgo.TryCommit)
	write(2000, 2100, kgo.TryAbort) // waitForSource must get past a log that ends in aborted records
	gamay.awaitIDs(t, "early", 200)

	check(t, producer.BeginTransaction())
	produce(t, producer, 200, 300)
	gamay.follow(t, "late", "transacted", nil)
	gamay.awaitIDs(t, "late", 200) // and must not wait for an open transaction
	check(t, producer.EndTransaction(ctx, kgo.TryCommit))
	gamay.awaitIDs(t, "early", 300)
	gamay.awaitIDs(t, "late", 300)
}

func TestKafkaCrash(t *testing.T) {
	producer := newProducer(t, "interrupted")
	gamay := serve(t, "interrupted")
	gamay.follow(t, "events", "interrupted", nil)
	produce(t, producer, 0, 1000)
	gamay.awaitIDs(t, "events", 1000)

	live.Kafka.Kill()
	func() {
		defer func() { check(t, live.Kafka.Start(ctx)) }() // for the tests that follow, whatever happens here
		gamay.awaitProblem(t, "events", live.Kafka.Address)
		answer, err := gamay.Query(ctx, "SELECT count(*) FROM events")
		if check(t, err); toJSON(answer.Rows) != "[[1000]]" {
			t.Errorf("without Kafka the count is %s", toJSON(answer.Rows))
		}
	}()

	produce(t, producer, 1000, 2000)
	gamay.awaitIDs(t, "events", 2000)
	check(t, stack.Await(ctx, func(ctx context.Context) error {
		status, err := gamay.Status(ctx, "events")
		if err == nil && status.IngestionStatus.IngestionState != "HEALTHY" {
			err = fmt.Errorf("the table is still %+v", status.IngestionStatus)
		}
		return err
	}))
}

func TestRecreatedTopic(t *testing.T) {
	gamay := serve(t, "recreated")
	produce(t, newProducer(t, "recreated"), 0, 100)
	gamay.follow(t, "events", "recreated", nil)
	gamay.awaitIDs(t, "events", 100)

	check(t, live.Kafka.DeleteTopic(ctx, "recreated"))
	produce(t, newProducer(t, "recreated"), 100, 400) // past the offsets that the table has reached
	if _, err := gamay.Query(ctx, "SELECT count(*) FROM events", "waitForSource=true"); err == nil || !strings.Contains(err.Error(), "created again") {
		t.Errorf("waiting for the source gave %v", err)
	}
	gamay.awaitProblem(t, "events", "deleted and created again")
	answer, err := gamay.Query(ctx, "SELECT count(*) FROM events")
	if check(t, err); toJSON(answer.Rows) != "[[100]]" {
		t.Errorf("at the gap the count is %s", toJSON(answer.Rows))
	}
	_, err = gamay.Post(ctx, "/tables/events/resumeConsumption?consumeFrom=smallest", nil)
	check(t, err)
	gamay.awaitIDs(t, "events", 400)
}
