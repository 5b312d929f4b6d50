package exec

import (
	"context"
	"errors"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/turn"
)

// A worker does one of several tasks, numbered from 0.
type worker func(ctx context.Context, task int) error

// inParallel hands out tasks, in rising order, to a worker for each core. It makes all workers before it starts any.
// The first failure stops the others, and they have all returned when it does.
func inParallel(ctx context.Context, tasks int, newWorker func() worker) error {
	workers := make([]worker, min(tasks, runtime.GOMAXPROCS(0)))
	for i := range workers {
		workers[i] = newWorker()
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var next atomic.Int64
	drain := func(work worker) (err error) {
		defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
		defer bug.Contain(&err)
		share := turn.Begin()
		for task := int(next.Add(1) - 1); task < tasks && err == nil; task = int(next.Add(1) - 1) {
			share.GiveWay()
			if err = context.Cause(ctx); err == nil {
				err = work(ctx, task)
			}
			if errors.Is(err, errEnough) {
				next.Store(int64(tasks)) // the rows of the tasks that are left would come later still
				return nil
			}
		}
		return err
	}
	var running sync.WaitGroup
	for i, work := range workers {
		run := func() {
			if err := drain(work); err != nil {
				cancel(err)
			}
		}
		if i < len(workers)-1 {
			running.Go(run)
		} else {
			run()
		}
	}
	running.Wait()
	return context.Cause(ctx)
}

// eachInParallel is inParallel for workers that have no state of their own.
func eachInParallel(ctx context.Context, tasks int, work func(ctx context.Context, task int) error) error {
	return inParallel(ctx, tasks, func() worker { return work })
}

// turns lets the tasks of inParallel do one step each in their order. Tasks start in that order, so none waits for ever.
type turns []chan struct{}

func newTurns(tasks int) turns {
	t := make(turns, tasks+1)
	for i := range t {
		t[i] = make(chan struct{})
	}
	close(t[0])
	return t
}

func (t turns) take(ctx context.Context, task int, step func()) error {
	select {
	case <-t[task]:
		step()
		close(t[task+1])
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
