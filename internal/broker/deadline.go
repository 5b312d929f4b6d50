package broker

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/gamay-db/gamay/internal/query"
	"github.com/gamay-db/gamay/internal/sql"
)

// A deadline ends a statement that takes too long: longer than it asks for, else than the least that its tables allow,
// else than the broker's default. It can move, because the tables come to light one by one while the statement is bound.
type deadline struct {
	start           time.Time
	asked, byTables time.Duration // 0 for none
	cancel          context.CancelCauseFunc
	timer           *time.Timer
	allowed         atomic.Int64 // the time.Duration that the timer is set to
}

func startDeadline(asked, fallback time.Duration, cancel context.CancelCauseFunc) *deadline {
	d := &deadline{start: time.Now(), asked: asked, cancel: cancel}
	d.set(cmp.Or(asked, fallback))
	return d
}

// include takes a table's timeout into account.
func (d *deadline) include(timeout time.Duration) {
	if d.asked == 0 && timeout > 0 && (d.byTables == 0 || timeout < d.byTables) {
		d.byTables = timeout
		d.stop()
		d.set(timeout)
	}
}

func (d *deadline) set(timeout time.Duration) {
	d.allowed.Store(int64(timeout))
	d.timer = time.AfterFunc(timeout-time.Since(d.start), func() {
		d.cancel(&sql.Error{Code: sql.Timeout, Msg: fmt.Sprintf("the query timed out after %v", timeout), Hint: "set timeoutMs, or raise --query-timeout"})
	})
}

// Due implements [query.Deadline].
func (d *deadline) Due() time.Time { return d.start.Add(time.Duration(d.allowed.Load())) }

func (d *deadline) stop() { d.timer.Stop() }

// withDeadline is a context that tells its deadline to the servers, which then stop even if the broker has frozen.
type withDeadline struct {
	context.Context
	deadline *deadline
}

func (c withDeadline) Deadline() (time.Time, bool) {
	end := c.deadline.Due().Add(query.DeadlineLag)
	if outer, ok := c.Context.Deadline(); ok && outer.Before(end) {
		return outer, true
	}
	return end, true
}
