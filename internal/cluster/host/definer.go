package host

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"sync"

	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/infer"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/turn"
)

var errMidStep = errors.New("the replica is in the middle of a change")

// A definer keeps an open copy's definition in step with the catalog. Both the stages and the feed redefine it, and
// each reads the catalog under the lock: an older, narrower schema would erase the columns that a newer one added.
type definer struct {
	mu     sync.Mutex
	store  *table.Table
	step   uint64
	hasJob bool
	schema []byte // that the store has; nil if it has yet to take on the step's
}

func definitionOf(g *state.Generation, step *state.Step) (*schema.Definition, error) {
	def, err := define.Parse(g.Table, step.Schema, step.Config)
	if err == nil && g.Rebuilt {
		def = define.FromBeginning(def)
	}
	return def, err
}

// use says which store is open, and under which step.
func (d *definer) use(store *table.Table, of record, schema []byte) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.store, d.step, d.hasJob, d.schema = store, of.Step, of.Job != 0, schema
}

func (d *definer) endJob() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.hasJob = false
}

// redefine gives the store its step's definition, unless it has it.
func (r *replica) redefine() error {
	d := &r.definer
	d.mu.Lock()
	defer d.mu.Unlock()
	g := r.host.registry.View().Generations[r.shard.Generation]
	if g == nil || g.Step(d.step) == nil {
		if d.schema == nil {
			return errTrimmed
		}
		return nil // the copy is about to go
	}
	step := g.Step(d.step)
	if bytes.Equal(step.Schema, d.schema) {
		return nil
	}
	def, err := definitionOf(g, step)
	if err == nil {
		err = d.store.Redefine(def)
	}
	if err == nil {
		d.schema = step.Schema
		turn.Nudge(r.host.views.nudged)
	}
	return err
}

// borrowConnection gives the store, until it is next redefined, the latest step's way to its topic, and reports whether
// that is another. A step that mends an address or a password could else be reached only by the one that is broken.
func (r *replica) borrowConnection() bool {
	d, g := &r.definer, r.news.generation
	d.mu.Lock()
	defer d.mu.Unlock()
	def := *d.store.Definition()
	latest, err := definitionOf(g, g.LastStep())
	if err != nil || def.Stream == nil || latest.Stream == nil || latest.Stream.Topic != def.Stream.Topic ||
		maps.Equal(latest.Stream.Properties, def.Stream.Properties) {
		return false
	}
	def.Stream = new(*def.Stream)
	def.Stream.Brokers, def.Stream.Properties = latest.Stream.Brokers, latest.Stream.Properties
	return d.store.Redefine(&def) == nil
}

func (r *replica) addColumns(ctx context.Context, step uint64, fields []infer.Field) error {
	if err := r.host.AddColumns(ctx, r.shard.Generation, step, fields); err != nil {
		return err
	}
	return r.redefine()
}

// image captures the store, but not between the beginning of a step and the end of its job.
func (d *definer) image() (*table.Image, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.store == nil || d.hasJob || table.StepOf(d.store.Cursors()) != d.step {
		return nil, errMidStep
	}
	return d.store.Image()
}
