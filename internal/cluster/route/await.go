package route

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/cluster/peer"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/query"
	"github.com/gamay-db/gamay/internal/refusal"
	"github.com/gamay-db/gamay/internal/service"
)

// accountMargin is the time that a replica gets, before a query times out, to say why it has not reached its source.
const accountMargin = 50 * time.Millisecond

// AwaitSource implements broker.Router. One replica of each shard is waited for, and no later answer has less.
func (r *Router) AwaitSource(ctx context.Context, table string) (err error) {
	defer service.ExplainDeletion(&err)
	if view := r.Registry.View().Views[table]; view.IsMaterialized() {
		return r.awaitView(ctx, view)
	}
	err = r.onCurrent([]string{table}, func(generations []*state.Generation, _ []lens) error {
		g := generations[0]
		shards, only, err := r.confinement(query.TargetOf(ctx), g)
		if err != nil {
			return err
		}
		return eachShard(ctx, shards, func(ctx context.Context, shard int) error {
			q := r.requestOf(g, shard, peer.Request{Action: peer.AwaitSource})
			q.only, q.latest = only, true
			_, err := r.awaitRows(ctx, q)
			return err
		})
	})
	if _, ends := ctx.Deadline(); ends && errors.Is(err, context.DeadlineExceeded) {
		<-ctx.Done() // in a moment, and then the broker knows this for a timeout
	}
	return err
}

// awaitRows asks a question that waits for rows. Those may have added columns, so it then waits for the catalog.
func (r *Router) awaitRows(ctx context.Context, q *question) (peer.Reply, error) {
	a, err := r.ask(ctx, q)
	if err != nil {
		return peer.Reply{}, err
	}
	r.memoryOf(q.generations[0]).statistics.outdate()
	if r.Registry.View().Revision < a.reply.Revision && r.Registry.Contact().Problem == nil {
		waiting, cancel := context.WithTimeout(ctx, r.Patience)
		defer cancel()
		_, _ = r.Registry.AwaitRevision(waiting, a.reply.Revision) // at worst a query is told that it names no column
	}
	return a.reply, nil
}

// patienceOf returns how long a replica may wait for its source within a query, or 0 for as long as it takes.
func patienceOf(ctx context.Context) time.Duration {
	deadline, ends := ctx.Deadline()
	if left := time.Until(deadline) - query.DeadlineLag - accountMargin; ends && left > 2*accountMargin {
		return left
	}
	return 0
}

// Push writes a body to the table's topic of pushes, and returns once a replica shows it.
func (t Table) Push(ctx context.Context, body io.Reader, options ingest.PushOptions) (accepted, rejected int64, err error) {
	r, name := t.router, catalog.NameWithType(t.name)
	g := r.Registry.View().GenerationOf(t.name)
	def, found := r.Definition(t.name)
	switch {
	case g == nil || !found:
		return 0, 0, refusal.New(refusal.ErrNotFound, "table %q was deleted", t.name)
	case r.Pushes == nil:
		return 0, 0, refusal.New(refusal.ErrInvalid, "A cluster takes pushes through a topic of its own; start every member with --kafka")
	case def.Key != nil && len(g.Shards) > 1:
		return 0, 0, refusal.New(refusal.ErrInvalid, "%s has a primary key and %d shards, and a push could put a key in two of them; "+
			"write to its topic instead", name, len(g.Shards))
	}
	if err := service.CheckPush(def, options); err != nil {
		return 0, 0, err
	}
	receipt, err := r.Pushes.Produce(ctx, g.ID, body, options)
	if receipt.Messages == 0 {
		return 0, 0, err
	}
	reply, unseen := r.awaitRows(ctx, r.requestOf(g, 0, peer.Request{Action: peer.AwaitPush, Receipt: receipt}))
	if errors.Is(unseen, errDropped) {
		return 0, 0, unseen
	} else if unseen != nil {
		return 0, 0, fmt.Errorf("%d messages are stored in Kafka and will reach the table, so do not send them again, but they do not show yet: %w", receipt.Messages, unseen)
	}
	if broken, ok := errors.AsType[*ingest.BodyError](err); ok {
		broken.Accepted, broken.Rejected = reply.Accepted, reply.Rejected
	}
	return reply.Accepted, reply.Rejected, err
}
