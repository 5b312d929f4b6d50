package query

import (
	"cmp"
	"context"
	"runtime"
	"time"

	"github.com/gamay-db/gamay/internal/query/internal/admission"
	"github.com/gamay-db/gamay/internal/query/internal/exec"
	"github.com/gamay-db/gamay/internal/query/internal/memory"
	"github.com/gamay-db/gamay/internal/table"
)

// ErrBusy is in the error of a query that was refused because of other queries, and may be sent again later.
var ErrBusy = admission.ErrBusy

const (
	defaultQueued = 1000
	// routedPerRunning is how many more plans may be under way on a cluster's broker, where they mostly wait for servers.
	routedPerRunning = 8
)

// Admit sets how many queries may run at once, and how many more may wait. Zero stands for the default: twice the
// cores but at least four, and 1,000. It is called before the engine is used.
func (e *Engine) Admit(running, queued int) {
	running, queued = cmp.Or(running, max(4, 2*runtime.GOMAXPROCS(0))), cmp.Or(queued, defaultQueued)
	e.working, e.routing = admission.NewGate(e.pool, running, queued), admission.NewGate(e.pool, routedPerRunning*running, queued)
}

// Load is how an engine's queries stand, and what has become of those that had to wait.
type Load struct {
	Waiting     int
	Starved     int   // queries that need the memory of answers which their clients have not read yet
	StartedOver int64 // attempts that gave way to others for lack of memory
}

// Load returns the engine's figures.
func (e *Engine) Load() (load Load) {
	for _, gate := range []admission.Load{e.working.Load(), e.routing.Load()} {
		load.Waiting, load.Starved, load.StartedOver = load.Waiting+gate.Waiting, load.Starved+gate.Starved, load.StartedOver+gate.StartedOver
	}
	return load
}

// A planRun is a plan as its gate sees it.
type planRun struct {
	*Plan
	scatter Scatter
	profile exec.Profile

	guestsGone int64 // when the last attempt began
	result     *Result
}

func (r *planRun) Attempt(ctx context.Context, account *memory.Account) (err error) {
	if r.used { // a server may still be reading the operators of the attempt before
		if err := r.optimize(ctx); err != nil {
			return err
		}
		clear(r.profile)
	}
	r.used, r.guestsGone = true, r.engine.guestsGone.Load()
	r.result, err = r.attempt(ctx, account, r.scatter, r.profile)
	return err
}

func (r *planRun) Due() time.Time {
	if r.deadline == nil {
		return time.Time{}
	}
	return r.deadline.Due()
}

func (r *planRun) MetStrangers() bool { return r.engine.guestsCome.Load() > r.guestsGone }

// A fragmentRun is a cluster's fragment as the gate of its server sees it.
type fragmentRun struct {
	*Fragment
	snapshots map[string]*table.Snapshot
	due       time.Time
	part      *Part
}

func (r *fragmentRun) Attempt(ctx context.Context, account *memory.Account) (err error) {
	if r.part, err = r.run(ctx, r.snapshots, account); err != nil {
		return err
	}
	r.part.of, r.part.account = r.Fragment, account
	return r.part.findKeys(r.snapshots)
}

func (r *fragmentRun) Due() time.Time { return r.due }

// MetStrangers leaves it to the broker to start over, whose plans may be what holds the memory.
func (r *fragmentRun) MetStrangers() bool { return false }
