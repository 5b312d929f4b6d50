package admission

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gamay-db/gamay/internal/query/internal/memory"
)

const poolBytes = 1600

// A model is a query that takes its memory in ten even steps.
type model struct {
	bytes    int
	length   time.Duration
	timeout  time.Duration
	keeps    bool // its answer is not read
	running  *gauge
	due      time.Time
	account  *memory.Account
	attempts int
}

type gauge struct{ now, peak atomic.Int64 }

func (m *model) Due() time.Time     { return m.due }
func (m *model) MetStrangers() bool { return false }

func (m *model) Attempt(ctx context.Context, account *memory.Account) error {
	if m.attempts++; m.running != nil {
		if now := m.running.now.Add(1); now > m.running.peak.Load() {
			m.running.peak.Store(now)
		}
		defer m.running.now.Add(-1)
	}
	charge := account.Charge("testing")
	for step := range 10 {
		if err := charge.Set(m.bytes * (step + 1) / 10); err != nil {
			return err
		}
		select {
		case <-time.After(m.length / 10):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	m.account = account
	return nil
}

func (m *model) run(g *Gate) error {
	if m.timeout > 0 {
		m.due = time.Now().Add(m.timeout)
	}
	err := g.Run(context.Background(), m)
	if err == nil {
		if m.account.BeginSending(); !m.keeps {
			m.account.Close()
		}
	}
	return err
}

// occupy fills a gate's places and some of its queue with queries of a minute each.
func occupy(g *Gate, queries int) (wait func()) {
	var all sync.WaitGroup
	for range queries {
		all.Go(func() { _ = (&model{length: time.Minute}).run(g) })
		synctest.Wait()
	}
	return all.Wait
}

func TestQueriesThatFitAloneAllSucceed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool, r := memory.NewPool(poolBytes), rand.New(rand.NewPCG(1, 2))
		g, running := NewGate(pool, 8, 1000), new(gauge)
		var all sync.WaitGroup
		for range 200 {
			m := &model{bytes: r.IntN(int(pool.Nearly())), length: time.Duration(1+r.IntN(1000)) * time.Millisecond, running: running}
			all.Go(func() {
				if err := m.run(g); err != nil || m.attempts > chances+4 { // its trials, and among 8, 4, 2 and 1
					t.Errorf("a query of %d bytes gave %v after %d attempts", m.bytes, err, m.attempts)
				}
			})
		}
		all.Wait()
		if load := g.Load(); running.peak.Load() > 9 || pool.Used() != 0 || load.StartedOver == 0 || load.Waiting != 0 || len(g.running)+g.trials != 0 {
			t.Errorf("%d ran at once, %d bytes are left, and the load is %+v", running.peak.Load(), pool.Used(), load)
		}
	})
}

func TestAQueryThatCannotFitFailsAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := &model{bytes: 2 * poolBytes, length: time.Second}
		if err := m.run(NewGate(memory.NewPool(poolBytes), 4, 4)); err == nil || !strings.Contains(err.Error(), "--query-memory") || m.attempts != 1 {
			t.Errorf("got %v after %d attempts", err, m.attempts)
		}
	})
}

func TestACheapQueryPassesHeavyOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewGate(memory.NewPool(poolBytes), 2, 1000)
		defer occupy(g, 200)()
		began := time.Now()
		if err := (&model{bytes: 10, length: 10 * time.Millisecond}).run(g); err != nil || time.Since(began) > 2*trialTime {
			t.Errorf("got %v after %v", err, time.Since(began))
		}
	})
}

func TestSmallQueriesGoOnWhileAHeavyOneFillsThePool(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := memory.NewPool(1 << 30)
		g := NewGate(pool, 1, 10)
		defer occupy(g, 3)()
		heavy := pool.Open()
		defer heavy.Close()
		if err := heavy.Meter().Add(2 << 30); err == nil {
			t.Error("twice the pool was granted")
		}
		lookup, began := pool.Open(), time.Now()
		defer lookup.Close()
		if err := errors.Join(lookup.Meter().Add(1000), (&model{bytes: 1 << 20}).run(g)); err != nil || time.Since(began) > trialTime {
			t.Errorf("got %v after %v", err, time.Since(began))
		}
	})
}

func TestRefusals(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewGate(memory.NewPool(poolBytes), 1, 2)
		defer occupy(g, 2)()
		time.Sleep(time.Second)
		began := time.Now()
		err := (&model{length: time.Second, timeout: 8 * time.Second}).run(g)
		if !errors.Is(err, ErrBusy) || !strings.Contains(err.Error(), "--max-running-queries") || time.Since(began) != 6*time.Second {
			t.Errorf("with too little time, got %v after %v", err, time.Since(began))
		}
		gone, leave := context.WithTimeout(t.Context(), time.Second)
		defer leave()
		if err := g.Run(gone, &model{length: time.Minute}); !errors.Is(err, context.DeadlineExceeded) || g.Load().Waiting != 1 {
			t.Errorf("after its client left, got %v with %+v", err, g.Load())
		}
		defer occupy(g, 1)()
		time.Sleep(time.Second)
		if err := (&model{}).run(g); !errors.Is(err, ErrBusy) || !strings.Contains(err.Error(), "--max-queued-queries") {
			t.Errorf("with a full queue, got %v and %+v", err, g.Load())
		}
	})
}

func TestAQueryWaitsForUnreadAnswersOutOfTheWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, unread := NewGate(memory.NewPool(poolBytes), 1, 10), &model{bytes: 1000, keeps: true}
		if err := unread.run(g); err != nil {
			t.Fatal(err)
		}
		if err := (&model{bytes: 1000, timeout: time.Minute}).run(g); !errors.Is(err, ErrBusy) || !strings.Contains(err.Error(), "not read yet") {
			t.Errorf("while nobody read, got %v", err)
		}
		ended := make(chan error)
		go func() { ended <- (&model{bytes: 1000}).run(g) }()
		time.Sleep(time.Second)
		if err := (&model{bytes: 500, length: time.Second}).run(g); err != nil || g.Load().Starved != 1 {
			t.Errorf("a smaller query got %v, with %+v", err, g.Load())
		}
		unread.account.Close()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
}

type slowToStop struct{ model }

func (*slowToStop) Attempt(ctx context.Context, _ *memory.Account) error {
	time.Sleep(4 * trialTime)
	return context.Cause(ctx)
}

func TestADeadlineThatPassesAfterATrialIsTheError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewGate(memory.NewPool(poolBytes), 1, 1)
		defer occupy(g, 1)()
		ctx, cancel := context.WithTimeout(t.Context(), 2*trialTime)
		defer cancel()
		if err := g.Run(ctx, &slowToStop{}); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	})
}

type panicking struct{ model }

func (*panicking) Attempt(_ context.Context, account *memory.Account) error {
	_ = account.Meter().Add(100)
	panic("a bug")
}

func TestAPanicGivesBackItsPlaceAndItsMemory(t *testing.T) {
	g := NewGate(memory.NewPool(poolBytes), 1, 1)
	defer func() {
		if recover() == nil || len(g.running) != 0 || g.pool.Used() != 0 {
			t.Errorf("%d queries and %d bytes are left", len(g.running), g.pool.Used())
		}
	}()
	_ = g.Run(t.Context(), &panicking{})
}
