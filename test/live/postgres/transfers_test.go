package postgres

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gamay-db/gamay/test/internal/gamay"
)

const (
	accounts, active = 60_000, 200
	total            = "SELECT (SELECT sum(balance) FROM checking) + (SELECT sum(balance) FROM savings)"
	wholeTotal       = "[[12000000]]"
)

// notYet matches the errors for tables that are still to be made or filled.
var notYet = regexp.MustCompile(`no whole state|no table|deleted|does not exist`)

// A bank moves money between two tables, and has every answer checked.
type bank struct {
	*rig
	transfers, answers atomic.Int64
	stop               func()
}

func openBank(r *rig, queries ...string) *bank {
	b := &bank{rig: r}
	running, cancel := context.WithCancel(ctx)
	var tasks sync.WaitGroup
	b.stop = func() { cancel(); tasks.Wait() }
	r.Cleanup(b.stop)
	tasks.Go(func() {
		for random := rand.New(rand.NewPCG(1, 2)); running.Err() == nil; b.transfers.Add(1) {
			from, to, amount := random.IntN(active)+1, accounts-random.IntN(active), random.IntN(50)+1
			// One account is closed and opened again, so that a torn transaction also changes the count.
			if _, err := r.db.ExecContext(ctx, fmt.Sprintf(`UPDATE checking SET balance = balance - %d WHERE id = %d;
				UPDATE savings SET id = -id WHERE id = %d; UPDATE savings SET id = -id, balance = balance + %[1]d WHERE id = -%[3]d`, amount, from, to)); err != nil {
				r.Error(err)
				return
			}
			time.Sleep(time.Millisecond)
		}
	})
	tasks.Go(func() {
		for i := 0; running.Err() == nil; i++ {
			got, err := r.rows(queries[i%len(queries)])
			_, refused := errors.AsType[gamay.QueryError](err)
			switch {
			case err == nil && got != wholeTotal:
				r.Errorf("%s gives %s", queries[i%len(queries)], got)
				return
			case err == nil:
				b.answers.Add(1)
			case refused && !notYet.MatchString(err.Error()):
				r.Errorf("%s: %v", queries[i%len(queries)], err)
				return
			}
			time.Sleep(2 * time.Millisecond)
		}
	})
	return b
}

// trade returns once there have been more transfers and more answers.
func (b *bank) trade() {
	b.Helper()
	transfers, answers := b.transfers.Load(), b.answers.Load()
	b.await(func() error {
		if !b.Failed() && (b.transfers.Load() < transfers+50 || b.answers.Load() < answers+20) {
			return errors.New("nothing is happening")
		}
		return nil
	})
}

func (b *bank) audit() {
	b.Helper()
	b.stop()
	for _, table := range []string{"checking", "savings"} {
		query := "count(*), sum(balance), sum(id * balance)"
		b.gives("SELECT "+query+" FROM "+table, "[["+b.ask("SELECT concat_ws(',', "+query+") FROM "+table)+"]]")
		b.run("verify", table)
	}
}

func newBank(t *testing.T) *rig {
	return newRig(t, "CREATE TABLE checking (id bigint PRIMARY KEY, balance bigint, holder text)",
		fmt.Sprintf("INSERT INTO checking SELECT i, 100, repeat(md5(i::text), 4) FROM generate_series(1, %d) i", accounts),
		"CREATE TABLE savings (LIKE checking INCLUDING ALL); INSERT INTO savings TABLE checking")
}

func TestTransfersAcrossKills(t *testing.T) {
	r := newBank(t)
	b := openBank(r, total, "SELECT sum(balance) FROM (SELECT balance FROM checking UNION ALL SELECT balance FROM savings) a")
	for caught := false; !caught; {
		r.mirror("public.*", "--no-wait")
		s := r.status("savings")
		for s.Postgres.Snapshot != nil && s.Rows == 0 && s.IngestionStatus.ErrorMessage == "" {
			s = r.status("savings")
		}
		r.kill()
		lock, err := r.db.BeginTx(ctx, nil) // keeps the next snapshot from ending before it is looked at
		r.check(err)
		_, err = lock.ExecContext(ctx, "SELECT txid_current()")
		r.check(err)
		r.start()
		if s = r.status("savings"); s.Postgres.Snapshot != nil && s.Rows > 0 {
			caught = true
			r.refuses("SET timeoutMs = 1000; SELECT sum(balance) FROM savings", "only a part of its source's snapshot")
		} else {
			r.succeeds(r.server().Delete(ctx, "/tables/savings"))
		}
		r.check(lock.Rollback())
	}
	for range 4 {
		b.trade()
		r.kill()
		r.start()
	}
	b.trade()
	b.audit()
}

func TestTransfersAcrossChanges(t *testing.T) {
	r := newBank(t)
	r.exec("CREATE TABLE notes (id int PRIMARY KEY); INSERT INTO notes VALUES (1)")
	r.mirror("checking")
	b := openBank(r, total)
	r.says(r.mirror("checking,savings"), "exists, left alone", "savings: 60000 rows")
	b.trade()
	r.run("rebuild", "savings")
	b.trade()
	r.mirror("notes")
	r.run("purge", "checking")
	r.succeeds(r.server().Delete(ctx, "/tables/notes"))
	b.trade()

	r.succeeds(r.server().Post(ctx, "/tables/savings/pauseConsumption", nil))
	before, _ := r.rows("SELECT sum(balance) FROM checking")
	b.trade()
	r.refuses("SET waitForSource = true; SELECT count(*) FROM checking", "paused, until table savings is resumed")
	if after, err := r.rows("SELECT sum(balance) FROM checking"); after != before || err != nil {
		t.Fatalf("a paused mirror went from %s to %s, %v", before, after, err)
	}
	r.succeeds(r.server().Post(ctx, "/tables/savings/resumeConsumption", nil))
	b.trade()
	b.audit()
}

func TestAViewFollowsWholeTransactions(t *testing.T) {
	r := newRig(t, "CREATE TABLE checking (id bigint PRIMARY KEY, balance bigint, branch int DEFAULT 0)", "CREATE TABLE savings (LIKE checking INCLUDING ALL)",
		fmt.Sprintf("INSERT INTO checking SELECT i, 30000 FROM generate_series(1, %d) i", active),
		fmt.Sprintf("INSERT INTO savings SELECT %d - id, balance FROM checking", accounts+1),
		fmt.Sprintf("ALTER TABLE savings ADD twin bigint; UPDATE savings SET twin = %d - id", accounts+1))
	r.mirror("*")
	_, err := r.rows("CREATE MATERIALIZED VIEW wealth AS SELECT c.branch, sum(c.balance + s.balance) AS total FROM checking c JOIN savings s ON s.twin = c.id GROUP BY c.branch")
	r.check(err)
	b := openBank(r, "SELECT total FROM wealth")
	b.trade()
	b.trade()
	b.audit()
}

func TestAHugeTransaction(t *testing.T) {
	r := newRig(t, "CREATE TABLE lines (id int PRIMARY KEY, filler text)", "CREATE TABLE orders (id int PRIMARY KEY)")
	r.mirror("*", "--exclude-columns", "filler")
	const count = "SELECT (SELECT count(*) FROM lines), (SELECT count(*) FROM orders)"
	r.gives(count, "[[0,0]]")
	// PostgreSQL compresses the filler, but sends all 300 MB of it.
	r.exec(`INSERT INTO orders VALUES (1); INSERT INTO lines SELECT i, CASE WHEN i % 20 = 0 THEN repeat('x', 100000) END FROM generate_series(1, 60000) i;
		INSERT INTO orders VALUES (2)`)
	for killed := false; ; time.Sleep(5 * time.Millisecond) {
		got, err := r.rows(count)
		if got == "[[60000,2]]" {
			break
		}
		if err == nil && got != "[[0,0]]" || err != nil && !strings.Contains(err.Error(), "no whole state") {
			t.Fatalf("got %s, %v", got, err)
		}
		if taken, _ := r.server().Metric(ctx, `gamay_ingest_messages_total{source="postgres",table="lines"}`); taken > 10_000 && !killed {
			r.kill()
			r.start()
			killed = true
		}
	}
	r.gives("SELECT count(*), count(DISTINCT id) FROM lines", "[[60000,60000]]")
	if heap, err := r.server().Metric(ctx, "go_memstats_heap_sys_bytes"); err != nil || heap > 100<<20 {
		t.Errorf("300 MB of changes took a heap of %.0f bytes, %v", heap, err)
	}
}
