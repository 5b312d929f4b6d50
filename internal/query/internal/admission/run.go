package admission

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gamay-db/gamay/internal/query/internal/memory"
)

// ErrBusy is in the error of a query that was refused because of the others, and may be sent again later.
var ErrBusy = errors.New("the server is too busy")

const (
	trialTime = 50 * time.Millisecond
	// chances is how many trials a query gets, since even a cheap one may lose its time to the collector.
	chances = 2
	// lookAgain is how often a query looks whether answers have been read. That is too rare a wait to signal.
	lookAgain = 20 * time.Millisecond
	// strayRetries is how often a query that ran alone starts over, if what crowded it out came by another gate.
	strayRetries = 4
)

var errTrialOver = errors.New("the trial is over")

// A Query is work that can be started again.
type Query interface {
	// Attempt runs it, and charges the account. If it fails, it leaves nothing behind but what the account holds.
	Attempt(context.Context, *memory.Account) error
	// Due returns when its time is up, or zero if never.
	Due() time.Time
	// MetStrangers reports whether queries of another gate used the pool during the last attempt.
	MetStrangers() bool
}

// A passage is one query's way through a gate.
type passage struct {
	*Gate
	ticket
	query   Query
	arrived time.Time
	strays  int
}

// Run returns once an attempt has succeeded, whose account is then the caller's to close, or none is going to.
func (g *Gate) Run(ctx context.Context, q Query) error {
	p := &passage{Gate: g, ticket: ticket{company: g.mostRunning, chances: chances}, query: q, arrived: time.Now()}
	if !g.join(&p.ticket) {
		return refuse("%d queries are waiting already; send it again later, or raise --max-queued-queries", g.mostWaiting)
	}
	defer g.leave(&p.ticket)
	for {
		if err := p.awaitCall(ctx); err != nil {
			return err
		}
		if p.onTrial {
			if settled, err := p.try(ctx); settled {
				return err
			}
		} else if err := p.attempt(ctx, g.pool.Open()); !errors.Is(err, memory.ErrCrowded) {
			return err
		} else if err := p.makeRoom(ctx, err); err != nil {
			return err
		}
		g.rejoin(&p.ticket)
	}
}

func (p *passage) attempt(ctx context.Context, account *memory.Account) error {
	succeeded := false
	defer func() { // even after a panic
		if !succeeded {
			account.Close()
		}
	}()
	err := p.query.Attempt(ctx, account)
	succeeded = err == nil
	return err
}

// try gives the query its trial, and reports whether the outcome stands.
func (p *passage) try(ctx context.Context) (settled bool, err error) {
	trial, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer time.AfterFunc(trialTime, func() { cancel(errTrialOver) }).Stop()
	err = p.attempt(trial, p.pool.OpenSmall((p.pool.Limit()-p.pool.Nearly())/int64(p.mostTrials)))
	switch {
	case err != nil && ctx.Err() != nil: // which the trial's end may have hidden
		return true, context.Cause(ctx)
	case errors.Is(err, memory.ErrCrowded):
		p.chances = 0
		return false, err
	}
	return err == nil || trial.Err() == nil, err
}

// makeRoom prepares another attempt after one that was crowded out. It returns an error if that would be in vain.
func (p *passage) makeRoom(ctx context.Context, crowded error) error {
	short, isLocal := errors.AsType[*memory.Shortage](crowded)
	switch {
	case p.thin(&p.ticket):
	case isLocal && short.Sending > p.pool.Limit()-p.pool.Nearly():
		if err := p.awaitReaders(ctx, short); err != nil {
			return err
		}
	case p.strays < strayRetries && p.query.MetStrangers():
		p.strays++
		if err := p.pause(ctx, lookAgain<<p.strays); err != nil {
			return err
		}
	default:
		return crowded
	}
	p.startedOver.Add(1)
	return nil
}

// awaitReaders waits, out of the others' way, until answers hold half of what they did or leave twice what it had.
func (p *passage) awaitReaders(ctx context.Context, short *memory.Shortage) error {
	p.leave(&p.ticket)
	p.starved.Add(1)
	defer p.starved.Add(-1)
	for {
		if err := p.pause(ctx, lookAgain); err != nil {
			return err
		} else if p.pool.Sending() <= max(short.Sending/2, min(p.pool.Limit()-2*short.Held, short.Sending-1)) {
			return nil
		} else if last := p.lastStart(); !last.IsZero() && time.Now().After(last) {
			return refuse("answers that their clients have not read yet hold %s of the %s for queries; send it again later, or raise --query-memory",
				memory.Mebibytes(p.pool.Sending()), memory.Mebibytes(p.pool.Limit()))
		}
	}
}

func (p *passage) pause(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// lastStart returns when a query stops waiting, or zero. If each began just before its deadline, none would end.
func (p *passage) lastStart() time.Time {
	due := p.query.Due()
	if due.IsZero() {
		return due
	}
	return due.Add(-due.Sub(p.arrived) / 4)
}

func (p *passage) awaitCall(ctx context.Context) error {
	if p.called == nil {
		return nil
	}
	var tooLate <-chan time.Time
	if last := p.lastStart(); !last.IsZero() {
		tooLate = time.After(time.Until(last))
	}
	select {
	case <-p.called:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-tooLate:
		return refuse("the query waited %v for its turn, which is most of its time; send it again later, or with a longer timeoutMs, "+
			"or raise --max-running-queries", time.Since(p.arrived).Round(time.Millisecond))
	}
}

func refuse(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrBusy, fmt.Sprintf(format, args...))
}
