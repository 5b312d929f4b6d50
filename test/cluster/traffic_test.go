package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gamay-db/gamay/test/internal/gamay"
)

const (
	askers       = 2
	pace         = 40 * time.Millisecond // between two writes, and between two queries of an asker
	eventsAtOnce = 5 * partitions
)

// traffic is the constant stream, pushes and queries, all of whose answers it checks.
type traffic struct {
	*model
	writing sync.Mutex // whoever holds it stops the stream, with all of the model in Kafka
	lsn     int64
	pushing sync.Mutex // likewise for the pushes
	totaled int64      // the rows in the last answer of the view, under pushing

	mu       sync.Mutex
	seen     prefixes // the greatest in any answer
	answers  int
	slowest  time.Duration // of the answers since it was last reset; only to be logged
	pushed   int64         // rows of notes that were acknowledged
	outage   bool          // some shard has no replica, so the server may refuse
	refusals []error       // during outages
	faults   []error
}

func (r *rig) startTraffic() *traffic {
	tr := &traffic{model: newModel()}
	ctx, cancel := context.WithCancel(r.t.Context())
	var running sync.WaitGroup
	r.t.Cleanup(func() {
		cancel()
		running.Wait()
	})
	repeat := func(do func(n int) error) {
		running.Go(func() {
			for n := 0; ctx.Err() == nil; n++ {
				if err := do(n); err != nil && ctx.Err() == nil {
					tr.mu.Lock()
					tr.faults = append(tr.faults, fmt.Errorf("at %s: %w", time.Now().Format("15:04:05.000"), err))
					tr.mu.Unlock()
				}
				time.Sleep(pace)
			}
		})
	}
	repeat(func(int) error { return tr.write(ctx, r.kafka) })
	broker := r.broker.Server
	repeat(func(int) error { return tr.push(ctx, broker) })
	for asker := range askers {
		repeat(func(n int) error { return tr.ask(ctx, broker, tr.question(n+asker*301)) })
	}
	return tr
}

func (tr *traffic) write(ctx context.Context, kafka *kgo.Client) error {
	tr.writing.Lock()
	defer tr.writing.Unlock()
	var records []*kgo.Record
	for i := range eventsAtOnce {
		e := tr.next(i % partitions)
		tr.lsn++
		records = append(records, record(e.row, e.note(), e.deletes, tr.lsn))
	}
	return kafka.ProduceSync(ctx, records...).FirstErr()
}

// ask holds an answer to all those that had arrived when its query was sent.
func (tr *traffic) ask(ctx context.Context, broker *gamay.Server, q question) error {
	tr.mu.Lock()
	least, outage := tr.seen, tr.outage
	tr.mu.Unlock()
	sent := time.Now()
	answer, err := broker.Query(ctx, q.sql)
	var read prefixes
	if err == nil {
		read, err = q.locate(answer, least)
	}
	tr.mu.Lock()
	defer tr.mu.Unlock()
	if _, explicit := errors.AsType[gamay.QueryError](err); explicit && (outage || tr.outage) {
		tr.refusals = append(tr.refusals, err)
		return nil
	}
	if err != nil {
		return fmt.Errorf("%s: %w", q.sql, err)
	}
	tr.answers, tr.slowest = tr.answers+1, max(tr.slowest, time.Since(sent))
	for part := range tr.seen {
		tr.seen[part] = max(tr.seen[part], read[part])
	}
	return nil
}

const (
	notesSQL        = `SELECT count(*), max(id) FROM notes`
	createTotalsSQL = `CREATE MATERIALIZED VIEW totals AS SELECT count(*) AS n, coalesce(max(id), 0) AS latest FROM notes`
	totalsSQL       = `SELECT n, latest FROM totals`
)

// push adds the next row to notes, and reads all that were acknowledged. Kafka keeps a push only until a checkpoint has it.
func (tr *traffic) push(ctx context.Context, broker *gamay.Server) error {
	tr.pushing.Lock()
	defer tr.pushing.Unlock()
	var id int64
	var outage bool
	tr.with(func() { id, outage = tr.pushed+1, tr.outage })
	_, err := broker.Push(ctx, "notes", fmt.Appendf(nil, `{"id": %d}`, id))
	if err == nil {
		tr.with(func() { tr.pushed = id })
		var answer gamay.Answer
		if answer, err = broker.Query(ctx, notesSQL); err == nil {
			if err := checkNotes(answer, id); err != nil {
				return err
			}
			if answer, err = broker.Query(ctx, totalsSQL); err == nil {
				return tr.checkTotals(answer, id)
			}
		}
	}
	if tr.with(func() { outage = outage || tr.outage }); outage {
		return nil // the same row is pushed again
	}
	return err
}

// checkTotals takes an answer to totalsSQL, which may lack the latest pushes, but none that the one before had.
func (tr *traffic) checkTotals(answer gamay.Answer, acknowledged int64) error {
	n, err := numbers(answer.Rows[0])
	if err != nil {
		return err
	} else if n[0] != n[1] || n[0] < tr.totaled || n[0] > acknowledged {
		return fmt.Errorf("the view had %d of %d rows, and now has %d up to id %d", tr.totaled, acknowledged, n[0], n[1])
	}
	tr.totaled = n[0]
	return nil
}

// checkNotes takes an answer to notesSQL. One more row may be there, of a push that was not acknowledged.
func checkNotes(answer gamay.Answer, acknowledged int64) error {
	n, err := numbers(answer.Rows[0])
	if err == nil && (n[0] != n[1] || n[0] < acknowledged || n[0] > acknowledged+1) {
		return fmt.Errorf("after %d acknowledged pushes, notes has %d rows up to id %d", acknowledged, n[0], n[1])
	}
	return err
}

// with runs a function on what the askers have found.
func (tr *traffic) with(look func()) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	look()
}
