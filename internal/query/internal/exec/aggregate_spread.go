package exec

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gamay-db/gamay/internal/query/internal/group"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/vector"
)

// A spread is an aggregation with more groups than the processor's cache holds.
//
// A table for each core would miss the cache several times a row, and hold most groups once for each core, all to be
// merged. Instead the cores only sort their rows by shard, a slab at a time. In the end one core takes a shard's rows
// from all slabs, aggregates them in a small table, produces the results and reuses the table for the next shard.
// Only when slabs outgrow their share of memory do they go into tables that stay, one for each shard.
//
// Ten million rows into a million groups took about 26 ns a row, against 100 with a table for each core.
type spread struct {
	run       *Run
	node      *plan.Aggregate
	recipe    *recipe
	slabTypes []vector.Type

	start    sync.Once
	splitter *group.Splitter // nil until some core has had too many groups
	turns    atomic.Int64
	shards   [group.Shards]struct {
		sync.Mutex
		*aggregation // nil until a backlog is cleared
	}
	cores []*intake // once closed
}

func (r *Run) newSpread(n *plan.Aggregate) *spread {
	s := &spread{run: r, node: n, recipe: newRecipe(n)}
	for _, value := range s.recipe.values {
		s.slabTypes = append(s.slabTypes, value.Type())
	}
	for range s.recipe.filters {
		s.slabTypes = append(s.slabTypes, vector.Bool)
	}
	return s
}

// close turns all that the cores hold into slabs, which refer to nothing of the input's.
func (s *spread) close(ctx context.Context, cores []*intake) error {
	s.cores = cores
	return eachInParallel(ctx, len(cores), func(_ context.Context, i int) error {
		if cores[i].own != nil {
			return cores[i].giveUp()
		}
		cores[i].endSlab()
		return nil
	})
}

// eachShard lends each shard's complete aggregation to a worker, and ends the spread.
func (s *spread) eachShard(ctx context.Context, newWorker func() func(context.Context, *aggregation, int) error) error {
	err := inParallel(ctx, group.Shards, func() worker {
		work, reader, table := newWorker(), s.newReader(), s.splitter.NewTable()
		return func(ctx context.Context, at int) error {
			a := s.shards[at].aggregation
			if s.shards[at].aggregation = nil; a == nil {
				table.Reset()
				a = s.run.aggregationIn(s.node, table)
			}
			for _, core := range s.cores {
				if err := reader.read(ctx, a, &core.backlog, at); err != nil {
					return err
				}
			}
			return work(ctx, a, at)
		}
	})
	for _, core := range s.cores {
		core.release()
		core.charge.Release()
	}
	return err
}

// finish produces the results, and returns how many there were.
func (s *spread) finish(ctx context.Context, open opener) (int64, error) {
	var groups atomic.Int64
	err := s.eachShard(ctx, func() func(context.Context, *aggregation, int) error {
		to := open()
		return func(ctx context.Context, a *aggregation, shard int) error {
			defer a.charge.Release()
			groups.Add(int64(a.len()))
			return a.finish(ctx, to, shard)
		}
	})
	return groups.Load(), err
}

// states returns the groups as plain pieces, which merge with those of any other server.
func (s *spread) states(ctx context.Context) ([]Piece, error) {
	var pieces [group.Shards][]Piece
	export := func(_ context.Context, a *aggregation, shard int) (err error) {
		pieces[shard], err = a.partitionedStates()
		return err
	}
	err := s.eachShard(ctx, func() func(context.Context, *aggregation, int) error { return export })
	return slices.Concat(pieces[:]...), err
}

// A shardReader joins a shard's rows of many slabs into batches, for one goroutine.
type shardReader struct {
	*feeder
	batch *vector.Batch
	types []vector.Type
	in    computed
}

func (s *spread) newReader() *shardReader {
	return &shardReader{feeder: newFeeder(s.recipe), types: s.slabTypes}
}

func (r *shardReader) read(ctx context.Context, a *aggregation, b *backlog, shard int) error {
	for _, s := range b.stateSlabs {
		if err := emit(ctx, a.merger(ctx), Piece{Batch: s.Slice(int(s.starts[shard]), int(s.starts[shard+1]))}); err != nil {
			return err
		}
	}
	if r.batch == nil {
		r.batch, r.in.passed = vector.NewBatch(r.types), make([][]uint32, len(r.filters))
	}
	for _, s := range b.rowSlabs {
		for from, end := int(s.starts[shard]), int(s.starts[shard+1]); from < end; {
			rows, text := min(end-from, vector.BatchRows-r.batch.Rows), 0
			for i, column := range r.batch.Columns {
				column.AppendRange(s.Columns[i], from, from+rows)
				text += len(column.Data)
			}
			if from, r.batch.Rows = from+rows, r.batch.Rows+rows; r.batch.Rows < vector.BatchRows && text < slabBytes {
				continue
			} else if err := r.flush(ctx, a); err != nil {
				return err
			}
		}
	}
	return r.flush(ctx, a)
}

func (r *shardReader) flush(ctx context.Context, a *aggregation) error {
	defer r.batch.Reset()
	if err := context.Cause(ctx); err != nil || r.batch.Rows == 0 {
		return err
	}
	r.in.rows, r.in.values = r.batch.Rows, r.batch.Columns[:len(r.values)]
	for i, marks := range r.batch.Columns[len(r.values):] {
		passed, n := vector.Resize(r.in.passed[i], r.batch.Rows), int64(0)
		for row, mark := range marks.Ints {
			passed[n] = uint32(row)
			n += mark
		}
		r.in.passed[i] = passed[:n]
	}
	return r.feed(a, &r.in)
}
