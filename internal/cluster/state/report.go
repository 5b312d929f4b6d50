package state

import "time"

// A Phase is how far a replica is from answering queries.
type Phase string

// The phases. A replica that has caught up once stays ready, however far it falls behind.
const (
	Restoring  Phase = "restoring"
	CatchingUp Phase = "catching up"
	Ready      Phase = "ready"
	Failed     Phase = "failed"
)

// A Report is what a replica says of itself. It is written when it changes, never for each batch, and ends with the
// member's lease.
type Report struct {
	Phase   Phase  `json:"phase"`
	Problem string `json:"problem,omitempty"` // why it has failed, or what holds it up
	Stopped bool   `json:"stopped,omitempty"` // its stream will not go on without an operator
	Topic   string `json:"topic,omitempty"`   // the topic in which it has cursors, if any

	Step uint64 `json:"step"` // the latest that it has done
	// Holding is the unfixed step that it has seen, or 0. Until that is fixed it reads nothing past Cursors, or past
	// the offsets of the fixed steps before it.
	Holding uint64  `json:"holding,omitempty"`
	Cursors Offsets `json:"cursors,omitzero"`

	Outcomes []Outcome `json:"outcomes,omitempty"` // of its latest few steps that had an action or an error

	// Swept is the step of the latest checkpoint after which this replica, as the holder, has removed what the store
	// and the push topic no longer need. StoreProblem is why its latest checkpoint or sweep failed.
	Swept        uint64 `json:"swept,omitempty"`
	StoreProblem string `json:"storeProblem,omitempty"`
}

// An Outcome is what came of a step on one replica.
type Outcome struct {
	Step  uint64    `json:"step"`
	Ended time.Time `json:"ended"`
	Error string    `json:"error,omitempty"`

	Segments   int   `json:"segments,omitempty"` // that a reload found
	Rows       int64 `json:"rows,omitempty"`     // that a reload rewrote or a purge erased
	Rejections int   `json:"rejections,omitempty"`
	Markers    int64 `json:"markers,omitempty"`
	InTransit  int64 `json:"inTransit,omitempty"`
}

// Outcome returns what came of a step, or nothing if the report does not say.
func (r Report) Outcome(step uint64) Outcome {
	for _, outcome := range r.Outcomes {
		if outcome.Step == step {
			return outcome
		}
	}
	return Outcome{}
}

// A Checkpoint points to the latest copy of a shard in the store.
type Checkpoint struct {
	Index string    `json:"index"` // the name of its index object
	Rows  int64     `json:"rows"`
	Bytes int64     `json:"bytes"`
	Time  time.Time `json:"time"`

	Step    uint64  `json:"step"`
	Topic   string  `json:"topic,omitempty"` // as in Report
	Cursors Offsets `json:"cursors"`

	Member string `json:"member"`
	Term   Term   `json:"term"`
}
