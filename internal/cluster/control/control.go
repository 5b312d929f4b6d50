package control

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/gamay-db/gamay/internal/cluster/kv"
	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/refusal"
)

// Config is what a Control works with.
type Config struct {
	Registry *registry.Registry
	Ingest   ingest.Options
	Pushes   *ingest.Pushes // nil if the cluster takes no pushes
	// CheckNothingPushed runs define.CheckNothingPushed on a replica of a table. It is asked only if there was a push.
	CheckNothingPushed func(ctx context.Context, table string) error
	Log                *slog.Logger
}

// A Control changes a cluster. It is safe for concurrent use, and says no with package refusal's errors.
type Control struct {
	config   Config
	registry *registry.Registry
	log      *slog.Logger
	kafka    kafka
	patience patience
	term     state.Term // 0 unless it acts as the controller
}

// patience is how long each kind of wait lasts.
type patience struct {
	silence time.Duration // for a replica to say where it stands, once another of its shard has
	outage  time.Duration // for replicas to come up, do a step, or be rid of a problem
	kafka   time.Duration // for one answer
	swap    time.Duration // for a rebuilt generation to read the last records, while the old one stands still
}

// New returns a Control, which runs nothing of its own until Lead.
func New(config Config) *Control {
	return &Control{
		config: config, registry: config.Registry, log: cmp.Or(config.Log, slog.New(slog.DiscardHandler)),
		kafka:    realKafka{config.Ingest, config.Pushes},
		patience: patience{silence: 2 * time.Second, outage: 10 * time.Second, kafka: 5 * time.Second, swap: 5 * time.Second},
	}
}

// asController returns a Control whose writes hold only while a controller's term lasts.
func (c *Control) asController(term state.Term) *Control {
	fenced := *c
	fenced.term = term
	return &fenced
}

// update is the registry's, with the failures of etcd as refusals.
func (c *Control) update(ctx context.Context, change func(*registry.View, *registry.Writes) error) (*registry.View, error) {
	var refused error
	v, err := c.registry.Update(ctx, func(v *registry.View, w *registry.Writes) error {
		if c.term != 0 {
			w.AsController(c.term)
		}
		refused = change(v, w)
		return refused
	})
	switch {
	case err == nil || refused != nil:
		return v, err
	case errors.Is(err, kv.ErrTooLarge):
		return nil, refusal.New(refusal.ErrInvalid, "%w", err)
	}
	return nil, unavailable(err)
}

func unavailable(cause error) error { return refusal.New(refusal.ErrUnavailable, "%w", cause) }

// awaitFor returns the first view that satisfies a condition within some time, or else the latest.
func (c *Control) awaitFor(ctx context.Context, patience time.Duration, satisfied func(*registry.View) bool) *registry.View {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	v, _ := c.registry.Await(ctx, satisfied) // the view tells whether the time ran out
	return v
}
