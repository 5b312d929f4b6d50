package state

import (
	"encoding/json"
	"slices"
	"time"
)

// A Step is a change that every replica makes at the same offsets. Step 0 is the creation of the generation.
type Step struct {
	Number uint64    `json:"number"`
	Time   time.Time `json:"time"` // when it was asked for

	// What is in force from here on. autoAddColumns widens Schema in place, even after the step is done.
	Schema json.RawMessage `json:"schema,omitempty"`
	Config json.RawMessage `json:"config,omitempty"`
	Paused bool            `json:"paused,omitempty"` // the stream is not read; pushes are

	Action        Action `json:"action,omitempty"`
	ToEnd         bool   `json:"toEnd,omitempty"`         // of Reposition, which otherwise goes to the oldest record that was not read
	ForgetDeletes bool   `json:"forgetDeletes,omitempty"` // of Purge

	Least Offsets  `json:"least,omitzero"` // At is fixed no earlier than this
	At    *Offsets `json:"at,omitempty"`   // nil until the step is fixed
	To    Offsets  `json:"to,omitzero"`    // where Reposition leads; fixed with At
}

// An Action is what a replica does at a step, besides taking on its schema, config and pause.
type Action string

// The actions. A step without one also starts a stopped stream again, and opens a table that has failed.
const (
	Reposition Action = "reposition"
	Reload     Action = "reload"
	Purge      Action = "purge"
	// Handover pauses the stream for the moment that it takes a rebuilt generation to take this one's place.
	Handover Action = "handover"
)

// Step returns the step of a number, or nil if it has been trimmed or is yet to be written.
func (g *Generation) Step(number uint64) *Step {
	if first := g.Steps[0].Number; number >= first && number-first < uint64(len(g.Steps)) {
		return &g.Steps[number-first]
	}
	return nil
}

// LastStep returns the latest step.
func (g *Generation) LastStep() *Step { return &g.Steps[len(g.Steps)-1] }

// Unfixed returns the first step that has no offsets yet, or nil. No later step has any.
func (g *Generation) Unfixed() *Step {
	if i := slices.IndexFunc(g.Steps, func(s Step) bool { return s.At == nil }); i >= 0 {
		return &g.Steps[i]
	}
	return nil
}

// An Order is what a replica is to do next.
type Order uint8

// The orders.
const (
	// Consume has no step ahead.
	Consume Order = iota
	// Hold is to stand still, since the next step is not fixed.
	Hold
	// Approach is to consume up to the next step's offsets, and no further.
	Approach
	// Perform is to do the next step.
	Perform
	// Restore is to start again from the checkpoint: the replica has passed the next step, or its own is unknown.
	Restore
)

// Next returns the order for a replica of a shard that has done a step and stands at cursors, and the step ahead.
func (g *Generation) Next(shard int, done uint64, cursors Offsets) (Order, *Step) {
	next := g.Step(done + 1)
	switch {
	case g.Step(done) == nil:
		return Restore, nil
	case next == nil:
		return Consume, nil
	case next.At == nil:
		return Hold, next
	}
	// A start may be agreed after a step was fixed, and a cursor that stands there has read nothing.
	limit := *next.At
	for _, starts := range g.Starts {
		limit = limit.Max(Offsets{Stream: starts})
	}
	goal := next.At.OfShard(shard, len(g.Shards))
	if g.Step(done).Paused {
		goal.Stream = nil
	}
	switch {
	case !limit.Covers(cursors.OfShard(shard, len(g.Shards))):
		return Restore, next
	case cursors.Covers(goal):
		return Perform, next
	}
	return Approach, next
}
