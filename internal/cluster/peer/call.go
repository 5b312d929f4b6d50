package peer

import (
	"context"
	"sync"
	"time"

	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/materialized"
	"github.com/gamay-db/gamay/internal/query"
	"github.com/gamay-db/gamay/internal/service"
)

// A Host answers for the replicas of one server.
type Host interface {
	// Execute runs a fragment on one snapshot of each target, and returns their positions in the targets' order.
	// The caller releases the part.
	Execute(ctx context.Context, fragment *Fragment, targets []Target) (*query.Part, []Position, error)
	// Do carries out a request on one replica.
	Do(ctx context.Context, request Request) (Reply, error)
}

// A Target is the replica that a call is for.
type Target struct {
	Shard state.Shard `json:"shard"`
	// Revision is that of the caller's view. A server that lacks the replica may not have seen as much yet.
	Revision int64    `json:"revision"`
	Least    Position `json:"least,omitzero"`
	// View is the id of the materialized view through which the replica is read, if it is. A call has a target for each
	// of a view's inputs, one after the other. A request has the first, and asks for Status or Statistics.
	View string `json:"view,omitempty"`
}

// A Fragment is a query's fragment, which is encoded once however many servers it goes to.
type Fragment struct {
	*query.Fragment
	encoded func() ([]byte, error)
}

// NewFragment wraps a fragment for any number of calls at once.
func NewFragment(fragment *query.Fragment) *Fragment {
	return &Fragment{fragment, sync.OnceValues(fragment.MarshalBinary)}
}

// An Action is what a request asks for.
type Action string

// The actions. Each fills the field of its name in a Reply, if there is one.
const (
	Status     Action = "status"
	Segments   Action = "segments"
	Indexes    Action = "indexes"
	Rejections Action = "rejections"
	History    Action = "history"
	Statistics Action = "statistics"
	Seal       Action = "seal"
	Compact    Action = "compact"
	// Progress is Status for a replica in any phase, even one that answers no query.
	Progress Action = "progress"
	// AwaitSource returns once the replica holds all that its topics hold now.
	AwaitSource Action = "awaitSource"
	// AwaitPush returns once the replica holds a push, with its counts.
	AwaitPush Action = "awaitPush"
	// CheckNothingPushed fails if the replica has rows that a rebuild would lose.
	CheckNothingPushed Action = "checkNothingPushed"
)

// A Request is any call but a query's.
type Request struct {
	Action Action `json:"-"`
	Target Target `json:"target"`

	Key     []string       `json:"key,omitempty"` // for History, as is Most
	Most    int            `json:"most,omitempty"`
	Receipt ingest.Receipt `json:"receipt,omitzero"` // for AwaitPush
	// Patience ends an AwaitSource just before its caller gives up, so that the caller learns what held it up.
	Patience time.Duration `json:"patience,omitempty"`
}

// A Reply answers a Request.
type Reply struct {
	Position Position `json:"position,omitzero"` // covers all that the reply tells of
	Revision int64    `json:"revision"`          // of a view that has every column of the replica

	Status     service.Status      `json:"status,omitzero"`
	Segments   []service.Segment   `json:"segments,omitempty"`
	Indexes    []service.Index     `json:"indexes,omitempty"`
	Rejections service.Rejections  `json:"rejections,omitzero"`
	History    service.History     `json:"history,omitzero"`
	View       materialized.Status `json:"view,omitzero"`
	Statistics []byte              `json:"statistics,omitempty"`
	Accepted   int64               `json:"accepted,omitempty"`
	Rejected   int64               `json:"rejected,omitempty"`
}
