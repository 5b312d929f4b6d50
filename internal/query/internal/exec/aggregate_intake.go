package exec

import (
	"context"
	"runtime"
	"slices"
	"sync"

	"github.com/gamay-db/gamay/internal/query/internal/aggregate"
	"github.com/gamay-db/gamay/internal/query/internal/group"
	"github.com/gamay-db/gamay/internal/query/internal/memory"
	"github.com/gamay-db/gamay/internal/vector"
)

// Limits on what a core keeps. They are variables so that tests can reach every path with few rows.
var (
	// A core gives up a table of its own once that has manyGroups, and either nearly every row has made a new one,
	// which foretells twenty times as many, or it has crowdedBytes.
	manyGroups   = 1 << 14
	crowdedBytes = 16 << 20
	// A slab ends at either of these, so that sorting it stays within the cache.
	slabRows, slabBytes = 1 << 15, 4 << 20
	// mostBacklog is the most bytes of slabs that all cores keep before they add them to the shards' tables.
	mostBacklog = 512 << 20
)

// An intake takes one core's rows: into a table of its own while the groups are few, and from then on into slabs.
type intake struct {
	*spread
	computer  *computer
	reader    *shardReader
	maySpread bool

	own  *aggregation // nil once given up
	rows int          // that own has taken

	staged      *vector.Batch // the recipe's values, then a BOOLEAN for each filter
	stagedBytes int
	shardOf     []uint8
	order       []uint32

	backlog
	backlogBytes int
	charge       memory.Charge
}

// A backlog is what has yet to go into the shards' tables.
type backlog struct{ stateSlabs, rowSlabs []*slab }

// A slab is some rows in the order of their shards, and within a shard in that of their arrival.
type slab struct {
	*vector.Batch
	starts [group.Shards + 1]uint32
}

// slabColumns has spare vectors by class. Fresh ones would each be cleared, and often mapped page by page.
var slabColumns [vector.ListClass + 1]sync.Pool

func (s *spread) newIntake(maySpread bool) *intake {
	return &intake{
		spread: s, computer: s.run.newComputer(s.recipe), reader: s.newReader(), maySpread: maySpread,
		own: s.run.newAggregation(s.node), charge: s.run.Account.Charge("grouping"),
	}
}

func (c *intake) add(ctx context.Context, batch *vector.Batch) error {
	in, err := c.computer.compute(batch)
	if err != nil {
		return err
	} else if c.own == nil {
		return c.stage(ctx, in)
	} else if err := c.reader.feed(c.own, in); err != nil {
		return err
	}
	c.rows += in.rows
	if groups := c.own.len(); c.maySpread && groups >= manyGroups && (groups > c.rows-c.rows/32 || c.own.size() > crowdedBytes) {
		c.start.Do(func() { c.splitter = c.own.groups.Splitter() })
		return c.giveUp()
	}
	return nil
}

// giveUp turns the core's own table into a slab of states.
func (c *intake) giveUp() error {
	defer c.own.charge.Release()
	states, err := c.own.export(aggregate.Accumulator.State)
	if err != nil {
		return err
	}
	c.backlogBytes = states.Size()
	if err := c.charge.Set(c.backlogBytes); err != nil {
		return err
	}
	for i, column := range states.Columns {
		states.Columns[i] = column.Flat(new(vector.Vector))
	}
	c.own, c.staged = nil, vector.NewBatch(c.slabTypes)
	c.stateSlabs = append(c.stateSlabs, c.sort(states, states.Columns[:len(c.node.Keys)], vector.New))
	return nil
}

func (c *intake) stage(ctx context.Context, in *computed) error {
	for _, values := range in.values {
		c.stagedBytes += values.FlatSize()
	}
	c.stagedBytes += 8 * in.rows * len(in.passed)
	if err := c.charge.Set(c.backlogBytes + 2*c.stagedBytes); err != nil {
		return err
	}
	for i, values := range in.values {
		c.staged.Columns[i].AppendAll(values)
	}
	for i, passed := range in.passed {
		column := c.staged.Columns[len(in.values)+i]
		column.Ints = slices.Grow(column.Ints, in.rows)[:c.staged.Rows+in.rows]
		marks := column.Ints[c.staged.Rows:]
		clear(marks)
		for _, row := range passed {
			marks[row] = 1
		}
	}
	if c.staged.Rows += in.rows; c.staged.Rows+vector.BatchRows <= slabRows && c.stagedBytes < slabBytes {
		return nil
	}
	c.endSlab()
	if c.backlogBytes > min(mostBacklog, int(c.run.Account.Spare()/4))/runtime.GOMAXPROCS(0) {
		return c.clearBacklog(ctx)
	}
	return nil
}

func (c *intake) endSlab() {
	if c.staged.Rows == 0 {
		return
	}
	c.rowSlabs = append(c.rowSlabs, c.sort(c.staged, c.reader.keysOf(c.staged.Columns), spareColumn))
	c.backlogBytes, c.stagedBytes = c.backlogBytes+c.stagedBytes, 0
	c.staged.Reset()
}

func spareColumn(t vector.Type) *vector.Vector {
	if v, ok := slabColumns[t.Class()].Get().(*vector.Vector); ok {
		v.Reset(t)
		return v
	}
	return vector.New(t)
}

// sort copies flat rows to a slab.
func (c *intake) sort(rows *vector.Batch, keys []*vector.Vector, newColumn func(vector.Type) *vector.Vector) *slab {
	c.shardOf, c.order = vector.Resize(c.shardOf, rows.Rows), vector.Resize(c.order, rows.Rows)
	c.splitter.Split(keys, c.shardOf)
	s := &slab{Batch: &vector.Batch{Rows: rows.Rows}}
	sortByShard(c.shardOf, c.order, &s.starts)
	for _, column := range rows.Columns {
		sorted := newColumn(column.Type)
		sorted.Ints, sorted.Floats = withRoom(sorted.Ints, len(column.Ints)), withRoom(sorted.Floats, len(column.Floats))
		sorted.Data = withRoom(sorted.Data, len(column.Data))
		sorted.AppendRows(column, c.order)
		s.Columns = append(s.Columns, sorted)
	}
	return s
}

// withRoom returns an empty slice with room for n, and if it is new for a little more, so that later slabs fit too.
func withRoom[T any](empty []T, n int) []T {
	if n > cap(empty) {
		return make([]T, 0, n+n/16)
	}
	return empty
}

func sortByShard(shardOf []uint8, order []uint32, starts *[group.Shards + 1]uint32) {
	var next [group.Shards]uint32
	for _, shard := range shardOf {
		next[shard]++
	}
	for shard, rows := range next {
		next[shard], starts[shard+1] = starts[shard], starts[shard]+rows
	}
	for row, shard := range shardOf {
		at := next[shard]
		order[at], next[shard] = uint32(row), at+1
	}
}

// shardStride sets cores far apart among the shards. It is odd, so every shard comes first in its turn.
const shardStride = 97

// clearBacklog adds the core's slabs to the shards' tables. Cores start at different shards, and seldom wait.
func (c *intake) clearBacklog(ctx context.Context) error {
	first := int(c.turns.Add(shardStride))
	for i := range group.Shards {
		if err := c.addToShard(ctx, (first+i)%group.Shards); err != nil {
			return err
		}
	}
	c.release()
	c.backlogBytes = 0
	return c.charge.Set(0)
}

func (c *intake) addToShard(ctx context.Context, at int) error {
	shard := &c.shards[at]
	shard.Lock()
	defer shard.Unlock()
	if shard.aggregation == nil {
		shard.aggregation = c.run.aggregationIn(c.node, c.splitter.NewTable())
	}
	return c.reader.read(ctx, shard.aggregation, &c.backlog, at)
}

func (b *backlog) release() {
	for _, s := range b.rowSlabs {
		for _, column := range s.Columns {
			slabColumns[column.Type.Class()].Put(column)
		}
	}
	*b = backlog{}
}
