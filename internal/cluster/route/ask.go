package route

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/cluster/peer"
	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/query"
	"github.com/gamay-db/gamay/internal/refusal"
)

const (
	// silence is how long a server may show no sign of life before another is asked as well.
	silence = 4 * peer.Heartbeat
	// Between rounds in which every replica has failed.
	firstPause   = 5 * time.Millisecond
	longestPause = 200 * time.Millisecond
)

// errNoReplica is in the error of a question that no replica could answer.
var errNoReplica = errors.New("no replica can answer")

// A question is one call, for any server that holds the same shard of each of some generations.
type question struct {
	generations []*state.Generation
	lenses      []lens // through which each generation is read; may be nil
	shard       int
	only        string        // the one member to ask, if it is not empty
	patience    time.Duration // from the first failure
	// latest asks for a replica that has done every step that is written, and so acts on the config as it is now.
	latest bool
	call   func(context.Context, peer.Host, []peer.Target) (answer, error)
}

// An answer has the part of a query, or a reply.
type answer struct {
	part      *query.Part
	reply     peer.Reply
	positions []peer.Position // of the generations' replicas
}

// An asking is a question on its way to an answer.
type asking struct {
	*Router
	*question
	ended    chan *attempt
	running  map[string]*attempt // by member, like the next two
	failures map[string]error    // the latest of each
	spent    map[string]bool     // those that have failed in this round
	troubled time.Time           // when the first failed, or there was none to ask
}

// An attempt is a question put to one member.
type attempt struct {
	member  string
	targets []peer.Target
	heard   atomic.Int64 // when, in Unix nanoseconds; 0 for a call within the process, which is never silent

	answer answer
	err    error
}

func (a *attempt) hear() { a.heard.Store(time.Now().UnixNano()) }

func (a *attempt) silentFor() time.Duration {
	if heard := a.heard.Load(); heard != 0 {
		return time.Since(time.Unix(0, heard))
	}
	return 0
}

// ask returns the first answer of any replica. It asks one at a time, except that a silent one does not count.
func (r *Router) ask(ctx context.Context, q *question) (answer, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	a := asking{Router: r, question: q, ended: make(chan *attempt), running: map[string]*attempt{}}
	timer, pause := time.NewTimer(silence), firstPause
	defer timer.Stop()
	for inVain := false; ; {
		var news <-chan struct{}
		wait := a.untilSilent()
		if wait > 0 && inVain { // a silent server has spoken again, as one under load may do many times in a long call
			a.troubled, inVain = time.Time{}, false
		} else if wait <= 0 {
			v := r.Registry.View()
			started, err := a.startNext(ctx, v)
			if err != nil {
				return answer{}, err
			}
			if wait, inVain = silence, !started; inVain {
				news, wait, pause = v.Outdated(), pause, min(2*pause, longestPause)
				clear(a.spent)
			}
		}
		timer.Reset(wait)
		select {
		case ended := <-a.ended:
			if settled, err := a.settle(ended); settled {
				return ended.answer, err
			}
		case <-timer.C:
		case <-news:
		case <-ctx.Done():
			return answer{}, a.explainTimeout(context.Cause(ctx))
		}
	}
}

// untilSilent returns how long it takes at least until every running attempt is silent.
func (a *asking) untilSilent() (wait time.Duration) {
	for _, running := range a.running {
		wait = max(wait, silence-running.silentFor())
	}
	return wait
}

// startNext asks the best member that is left in this round, if there is one. An error ends the question.
func (a *asking) startNext(ctx context.Context, v *registry.View) (started bool, err error) {
	generations := make([]*state.Generation, len(a.generations))
	for i, g := range a.generations {
		through := lensAt(a.lenses, i)
		if generations[i] = v.Generations[g.ID]; generations[i] == nil || v.Views[through.name].ID != through.id {
			return false, errDropped
		}
	}
	for member := range a.running {
		a.server(member).suspectFor(afterSilence)
	}
	candidates := a.candidates(v, generations, a.lenses, a.shard)
	if a.only != "" {
		if candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return c.member != a.only }); len(candidates) == 0 {
			return false, a.failure(fmt.Sprintf("server %s does not hold it", v.NameOf(a.only)))
		}
	}
	hopeful := len(candidates) == 0 // one may be placed
	for _, c := range candidates {
		if errors.Is(peer.ClassOf(a.failures[c.member]), peer.ErrUnable) {
			continue
		}
		if hopeful = true; a.running[c.member] == nil && !a.spent[c.member] {
			a.start(ctx, v, generations, c.member)
			return true, nil
		}
	}
	if a.isWorthWaiting() {
		a.troubled = time.Time{}
		return false, nil
	}
	if a.troubled.IsZero() {
		a.troubled = time.Now()
	}
	if !hopeful || time.Since(a.troubled) >= a.patience {
		return false, a.failure(a.causes(v))
	}
	return false, nil
}

func (a *asking) start(ctx context.Context, v *registry.View, generations []*state.Generation, member string) {
	if len(a.running) > 0 {
		a.hedges.Add(1)
	} else if len(a.failures) > 0 {
		a.retries.Add(1)
	}
	next, host := &attempt{member: member}, a.Local
	for i, g := range generations {
		target := a.target(v, g, a.shard, lensAt(a.lenses, i).id)
		if a.latest {
			target.Least.Step = max(target.Least.Step, g.LastStep().Number)
		}
		next.targets = append(next.targets, target)
	}
	if member != a.Self || host == nil {
		host = a.Pool.Host(v.Members[member], next.hear)
		next.hear()
	}
	a.running[member] = next
	s, call, ended := a.server(member), a.call, a.ended
	s.calls.Add(1)
	go func() { // which ends with ctx at the latest
		next.err = bug.Guard(func() (err error) {
			next.answer, err = call(ctx, host, next.targets)
			return err
		})
		s.calls.Add(-1)
		select {
		case ended <- next:
		case <-ctx.Done():
			next.answer.part.Release()
		}
	}()
}

// settle reports whether an attempt ends the question, with its answer or an error that every replica would give.
func (a *asking) settle(ended *attempt) (settled bool, err error) {
	delete(a.running, ended.member)
	err = ended.err
	for i, at := range ended.answer.positions {
		if err == nil {
			err = a.accept(ended.targets[i], ended.member, at)
		}
	}
	if err == nil {
		a.server(ended.member).suspect.Store(0)
		if part := ended.answer.part; part != nil {
			part.Server = ended.member
		}
		return true, nil
	}
	ended.answer.part.Release()
	if ended.answer = (answer{}); peer.ClassOf(err) == nil {
		return true, err
	}
	if a.failures == nil {
		a.failures, a.spent = map[string]error{}, map[string]bool{}
	}
	a.failures[ended.member], a.spent[ended.member] = err, true
	a.noteFailure(a.question, ended.member, err)
	return false, nil
}

// causes says what each member had to say.
func (a *asking) causes(v *registry.View) string {
	said := map[string]string{}
	for member, err := range a.failures {
		said[v.NameOf(member)] = err.Error()
	}
	for member, running := range a.running {
		said[v.NameOf(member)] = fmt.Sprintf("it has been silent for %v", running.silentFor().Round(100*time.Millisecond))
	}
	var causes []string
	for _, name := range slices.Sorted(maps.Keys(said)) {
		causes = append(causes, fmt.Sprintf("server %s: %s", name, said[name]))
	}
	return cmp.Or(strings.Join(causes, "; "), "no server holds it")
}

func (a *asking) failure(causes string) error {
	return refusal.New(refusal.ErrUnavailable, "%w for %s: %s", errNoReplica, a.subject(), causes)
}

func (q *question) subject() string {
	if view := lensAt(q.lenses, 0).name; view != "" {
		return "the materialized view " + view
	}
	return fmt.Sprintf("shard %d of table %s", q.shard, q.generations[0].Table)
}
