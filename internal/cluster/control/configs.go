package control

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/refusal"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/table"
)

// startPatience is how long a change waits to learn where a new stream ends.
const startPatience = 2 * time.Second

var errRedefined = errors.New("the table's schema or config has changed; start it again")

// A stored table is what is left to do for one table once a change is in the catalog.
type stored struct {
	def        *schema.Definition
	generation string
	isNew      bool
	hasNewEnd  bool // it is to start at the end of a stream that it did not have
	steps      []stepName
}

// Store makes a change. It returns once a new table has a ready replica of each shard, and the ready replicas of a
// changed table have changed, but waits for neither very long.
func (c *Control) Store(ctx context.Context, change define.Change) error {
	var tables []stored
	_, err := c.update(ctx, func(v *registry.View, w *registry.Writes) error {
		d, err := change.Draft(v.Catalog())
		if err != nil {
			return err
		}
		after := v.Catalog().Clone()
		if d.Apply(after); d.Schema != nil {
			w.PutSchema(d.Name(), d.Schema.JSON())
		}
		tables = make([]stored, len(d.Defs))
		for i, def := range d.Defs {
			if def.Postgres != nil {
				return refusal.New(refusal.ErrInvalid, "Invalid table config: ingestionConfig.postgresConfig: a cluster cannot read a PostgreSQL slot; "+
					"mirror the database on a standalone server, or send it through Debezium and Kafka")
			}
			if err := checkShards(v, def); err != nil {
				return err
			}
			if _, exists := v.Tables[def.Name]; !exists {
				tables[i] = createTable(v, w, after, def)
			} else if tables[i], err = updateTable(v, w, after, def); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	if change.Schema != nil {
		c.log.Info("stored schema", "schema", change.Name())
	}
	for _, t := range tables {
		err = cmp.Or(err, c.settle(ctx, t))
	}
	return err
}

func (c *Control) settle(ctx context.Context, t stored) error {
	if t.isNew {
		c.log.Info("created table", "table", t.def.Name)
	} else {
		c.log.Info("updated table", "table", t.def.Name)
	}
	err := c.carryOut(ctx, t.steps...)
	if t.hasNewEnd {
		c.agreeOnStart(ctx, t.generation, t.def.Stream)
	}
	if t.isNew {
		err = c.awaitFounders(ctx, t.generation)
	}
	return err
}

// agreeOnStart keeps what is produced once a change is answered from falling before the end at which a stream starts.
// If it fails, the replicas agree later, and the table's status says what they are waiting for.
func (c *Control) agreeOnStart(ctx context.Context, generation string, stream *schema.Stream) {
	ctx, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	if starts, err := c.kafka.starts(ctx, stream); err == nil {
		_, _ = c.registry.AgreeStarts(ctx, generation, stream.Topic, starts)
	}
}

func (c *Control) awaitFounders(ctx context.Context, generation string) (err error) {
	c.awaitFor(ctx, c.patience.outage, func(v *registry.View) bool {
		err = nil
		for _, s := range shardsOf(v, generation) {
			if s.any(isReady) {
				continue
			}
			if !s.all(hasFailed) {
				return false
			}
			err = cmp.Or(err, s.failure())
		}
		return true
	})
	return storedBut(err)
}

func storedBut(cause error) error {
	if cause == nil {
		return nil
	}
	return refusal.New(refusal.ErrUnavailable, "the change is stored, but %w", cause)
}

// newGeneration returns an empty generation of a table in a catalog, placed on the servers that there are.
func newGeneration(v *registry.View, in *catalog.State, def *schema.Definition, rebuilt bool) *state.Generation {
	now := time.Now().UTC()
	g := &state.Generation{
		ID: state.NewID(), Table: def.Name, Created: now, Rebuilt: rebuilt,
		Shards: make([]state.Placement, def.Shards), Replication: def.Replication,
		Steps: []state.Step{{Time: now, Schema: in.Schemas[catalog.SchemaName(def.Name)], Config: in.Tables[def.Name].Config, At: &state.Offsets{}}},
	}
	placeNew(v, g)
	return g
}

func createTable(v *registry.View, w *registry.Writes, after *catalog.State, def *schema.Definition) stored {
	g := newGeneration(v, after, def, false)
	w.PutGeneration(g)
	w.PutTable(def.Name, state.Table{Config: after.Tables[def.Name].Config, Generation: g.ID})
	return stored{def: def, generation: g.ID, isNew: true, hasNewEnd: def.Stream != nil && def.Stream.Start.AtEnd}
}

func updateTable(v *registry.View, w *registry.Writes, after *catalog.State, def *schema.Definition) (stored, error) {
	e := edit(v, w, def.Name)
	if err := define.CheckTopic(startedTopics(v, e.current), def.Stream); err != nil {
		return stored{}, refusal.New(refusal.ErrInvalid, "Invalid table config: %w", err)
	}
	old, _ := define.Stored(def.Name, v.Catalog()) // a broken one differs from any other
	old.Replication = def.Replication              // which is no reason to end a rebuild
	if !reflect.DeepEqual(old, def) {
		e.endRebuild(errRedefined)
	}
	step := state.Step{Schema: after.Schemas[catalog.SchemaName(def.Name)], Config: after.Tables[def.Name].Config}
	last := e.current.LastStep()
	isNew := !bytes.Equal(step.Schema, last.Schema) || !bytes.Equal(step.Config, last.Config)
	e.table.Config, e.current.Replication = step.Config, def.Replication
	if isNew && e.next != nil {
		e.next.Replication = def.Replication
		e.addRebuildStep(step)
	}
	if isNew || needsReviving(v, e.current) {
		e.addStep(step)
	}
	hasNewEnd := def.Stream != nil && def.Stream.Start.AtEnd && !e.current.Rebuilt && !reflect.DeepEqual(def.Stream, old.Stream)
	return stored{def: def, generation: e.current.ID, hasNewEnd: hasNewEnd, steps: e.save()}, nil
}

// startedTopics returns a cursor in each topic in which a generation's replicas have one. Its starts do not tell of a
// topic that was created after the table.
func startedTopics(v *registry.View, g *state.Generation) (cursors []table.Cursor) {
	for topic, starts := range g.Starts {
		for partition := range starts {
			cursors = append(cursors, table.Cursor{Topic: topic, Partition: partition})
		}
	}
	for _, replica := range g.Replicas() {
		if topic := cmp.Or(v.Reports[replica].Topic, v.Checkpoints[replica.Shard].Topic); topic != "" {
			cursors = append(cursors, table.Cursor{Topic: topic})
		}
	}
	return cursors
}

func needsReviving(v *registry.View, g *state.Generation) bool {
	for _, replica := range g.Replicas() {
		if isStuck(v.Reports[replica]) {
			return true
		}
	}
	return false
}

// DeleteTable deletes a table and its rows. Its schema stays.
func (c *Control) DeleteTable(ctx context.Context, name string) error {
	_, err := c.update(ctx, func(v *registry.View, w *registry.Writes) error {
		err := define.CheckTableExists(v.Catalog(), name)
		if err == nil {
			dropTable(v, w, name)
		}
		return err
	})
	if err == nil {
		c.log.Info("deleted table", "table", name)
	}
	return err
}

// DeleteSchema deletes a schema that no table uses, or else with its tables and their rows.
func (c *Control) DeleteSchema(ctx context.Context, name string, withTables bool) error {
	_, err := c.update(ctx, func(v *registry.View, w *registry.Writes) error {
		tables, err := define.CheckDeleteSchema(v.Catalog(), name, withTables)
		for _, table := range tables {
			dropTable(v, w, table)
		}
		w.DeleteSchema(name)
		return err
	})
	if err == nil {
		c.log.Info("deleted schema", "schema", name, "withTables", withTables)
	}
	return err
}

func dropTable(v *registry.View, w *registry.Writes, name string) {
	w.DeleteTable(name)
	w.DropGeneration(v.GenerationOf(name))
	if rebuild := v.Tables[name].Rebuild; rebuild.IsRunning() {
		w.DropGeneration(v.Generations[rebuild.Generation])
	}
}
