package kafka

import (
	"errors"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

func TestTransactionLeftOpen(t *testing.T) {
	brokers := newCluster(t).ListenAddrs()
	producer := must(kgo.NewClient(kgo.SeedBrokers(brokers...), kgo.TransactionalID("tx")))
	defer producer.Close()
	s := &Source{cluster: must(connect(streamAt(brokers), Options{}, "test"))}
	defer s.client.Close()
	l, now := must(s.describe(t.Context())), time.Now()
	after := func(d time.Duration, step error, want string) {
		t.Helper()
		now = now.Add(d)
		s.lookForOpenTransactions(t.Context(), l, now)
		wantError(t, errors.Join(step, s.health.problem()), want)
	}
	begin := func() error {
		return errors.Join(producer.BeginTransaction(), producer.ProduceSync(t.Context(), &kgo.Record{Topic: "events"}).FirstErr())
	}
	commit := func() error { return producer.EndTransaction(t.Context(), kgo.TryCommit) }
	after(0, begin(), "")
	after(longTransaction, errors.Join(commit(), begin()), "") // a busy producer always has one open
	after(longTransaction/2, nil, "")
	after(longTransaction/2, nil, "open at offset 2 of partition 0 for at least 1m30s")
	after(time.Second, commit(), "")
}
