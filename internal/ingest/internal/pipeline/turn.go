package pipeline

import (
	"context"
	"runtime"
	"sync"
	"weak"

	"github.com/gamay-db/gamay/internal/table"
)

// turns has a turn for each open table, since a push can outlast its pipeline and run beside the next.
var turns sync.Map

func turnOf(t *table.Table) chan struct{} {
	name := weak.Make(t)
	turn, known := turns.LoadOrStore(name, make(chan struct{}, 1))
	if !known {
		runtime.AddCleanup(t, func(name weak.Pointer[table.Table]) { turns.Delete(name) }, name)
	}
	return turn.(chan struct{})
}

// takeTurn returns with the table's turn, and with the job decoded under the definition that stood when it got that.
// A job that waited through a change would otherwise add rows by the old transforms, behind the back of a reload.
func (s *sequencer) takeTurn(ctx context.Context, j *job) error {
	for {
		if err := s.widen(ctx, j); err != nil {
			return err
		}
		select {
		case s.turn <- struct{}{}:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if len(j.messages) == 0 || j.def == s.table.Definition() {
			return nil
		}
		<-s.turn
		if err := j.decode(ctx, s.Pipeline); err != nil {
			return err
		}
	}
}

// AwaitOlderJobs returns once the table can get no more rows that were decoded under an earlier definition than its present one.
func AwaitOlderJobs(ctx context.Context, t *table.Table) error {
	turn := turnOf(t)
	select {
	case turn <- struct{}{}:
		<-turn
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
