package host

import (
	"slices"

	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/turn"
)

// A standing is a replica as others see it. Once published it is never changed.
type standing struct {
	store  *table.Table // nil while no copy is open
	feed   *feed        // nil between two
	step   uint64       // that the store has done, though perhaps not its job
	serves bool         // the store may answer queries
	gone   bool         // the replica is closed, and there will be no other standing
	report state.Report

	outdated chan struct{} // closed once there is a later one
}

// say sets the replica's phase and what is wrong, which may be nil.
func (r *replica) say(phase state.Phase, problem error) { r.sayStopped(phase, problem, false) }

func (r *replica) sayStopped(phase state.Phase, problem error, stopped bool) {
	report, text := &r.standing.report, ""
	if problem != nil {
		text = problem.Error()
	}
	if phase == state.Failed && (report.Phase != phase || report.Problem != text) {
		r.log.Error("a replica has failed", "error", problem)
	}
	report.Phase, report.Problem, report.Stopped = phase, text, stopped
	r.publish()
}

// phase is that of a replica with nothing wrong.
func (r *replica) phase() state.Phase {
	if r.ready {
		return state.Ready
	}
	return state.CatchingUp
}

// publish tells calls, and then the cluster, how the replica stands.
func (r *replica) publish() {
	now := r.standing
	now.outdated = make(chan struct{})
	now.serves = now.store != nil && !r.overran && (r.record.Whole || r.lastResort)
	var cursors []table.Cursor
	if now.store != nil {
		cursors = now.store.Cursors()
	}
	report := &now.report
	now.step = table.StepOf(cursors)
	report.Step, report.Topic, report.Outcomes = max(now.step, r.failedStep), topicOf(cursors), slices.Clip(r.outcomes)
	if r.record.Job != 0 {
		report.Step = min(report.Step, r.record.Job-1)
	}
	report.Swept, report.StoreProblem = r.keeper.state()
	// This is a promise to read no further, which startFeed keeps by looking at the same news or later.
	if unfixed := r.latest.Load().generation.Unfixed(); unfixed != nil && !now.feed.isFree() {
		report.Holding = unfixed.Number
		if !r.overran {
			report.Cursors = state.Offsets(table.OffsetsOf(cursors))
		}
	}
	close(r.now.Swap(&now).outdated)
	turn.Nudge(r.host.views.nudged)
	r.host.Session.Report(r.shard, *report)
}

// topicOf returns the topic that some cursors are in, if any are.
func topicOf(cursors []table.Cursor) string {
	for _, c := range cursors {
		if c.Partition >= 0 {
			return c.Topic
		}
	}
	return ""
}
