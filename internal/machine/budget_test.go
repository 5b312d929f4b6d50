package machine

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestABudgetMakesWorkWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(4<<20, 0)
		whole, _ := b.Take(t.Context(), 1<<30)
		if lease, err := b.Take(t.Context(), Trifle); lease != nil || err != nil {
			t.Errorf("a trifle got %v, %v", lease, err)
		}
		late := errors.New("late")
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Hour, late)
		defer cancel()
		if _, err := b.Take(ctx, 1<<20); !errors.Is(err, late) {
			t.Errorf("with nothing left, Take gave %v", err)
		}
		taken := make(chan *Lease)
		go func() {
			lease, _ := b.Take(t.Context(), 4<<20)
			taken <- lease
		}()
		if synctest.Wait(); !b.IsWanted() {
			t.Error("nothing is said to wait")
		}
		whole.End()
		whole.End()
		if (<-taken).End(); b.IsWanted() {
			t.Error("something is said to wait")
		}
	})
}

func TestStuckWorkHoldsUpOthersForOneTerm(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, began := NewBudget(1<<20, time.Minute), time.Now()
		stuck, _ := b.Take(t.Context(), 1<<20)
		next, _ := b.Take(t.Context(), 1<<20)
		if waited := time.Since(began); waited != time.Minute {
			t.Errorf("it waited %v", waited)
		}
		stuck.End() // and must not give back what next holds
		last, _ := b.Take(t.Context(), 1<<20)
		if waited := time.Since(began); waited != 2*time.Minute {
			t.Errorf("the third waited %v", waited)
		}
		next.End()
		last.End()
	})
}
