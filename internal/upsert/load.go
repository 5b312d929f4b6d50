package upsert

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring"
	"golang.org/x/sync/errgroup"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/segment"
	"github.com/gamay-db/gamay/internal/vector"
)

// A Stored block comes with the sum of the changes made to it. A nil bitmap is an empty one.
type Stored struct {
	*segment.Block
	Hidden, Markers *roaring.Bitmap
}

// current appends the rows that are their keys' latest versions.
func (b Stored) current(dst []uint32) []uint32 {
	rows := roaring.New()
	rows.AddRange(0, uint64(b.Rows()))
	if b.Hidden != nil {
		rows.AndNot(b.Hidden)
	}
	if b.Markers != nil {
		rows.Or(b.Markers)
	}
	dst = vector.Resize(dst, int(rows.GetCardinality()))
	rows.ManyIterator().NextMany(dst)
	return dst
}

func cardinality(rows *roaring.Bitmap) int {
	if rows == nil {
		return 0
	}
	return int(rows.GetCardinality())
}

// Load fills a new index from all of a table's blocks, by their numbers: a free number has no Block.
// Nothing else may use the index meanwhile, and the caller attaches the blocks afterwards.
// No two current rows share a key, so it compares none, and works on all cores.
func (x *Index) Load(ctx context.Context, def *schema.Definition, blocks []Stored) error {
	keys := 0
	for _, b := range blocks {
		if b.Block != nil {
			keys += b.Rows() - cardinality(b.Hidden) + cardinality(b.Markers)
		}
	}
	var (
		group errgroup.Group
		locks [shardCount]sync.Mutex
		next  atomic.Int64
	)
	for range min(runtime.GOMAXPROCS(0), len(blocks)) {
		group.Go(func() error {
			l := &loader{index: x, def: def, locks: &locks, perShard: keys / shardCount}
			for number := next.Add(1) - 1; int(number) < len(blocks); number = next.Add(1) - 1 {
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := bug.Guard(func() error { return l.add(uint32(number), blocks[number]) }); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// A loader is one goroutine of Load. It sorts a block's entries by shard, to take each lock once a block.
type loader struct {
	index    *Index
	def      *schema.Definition
	locks    *[shardCount]sync.Mutex
	perShard int

	rows   []uint32
	all    []uint64
	hashes [shardCount][]uint64
	refs   [shardCount][]ref
}

func (l *loader) add(number uint32, b Stored) error {
	err := l.sort(number, b)
	if err == nil {
		l.insert(int(number))
	}
	return err
}

func (l *loader) sort(number uint32, b Stored) error {
	if b.Block == nil {
		return nil
	}
	if l.rows = b.current(l.rows); len(l.rows) == 0 {
		return nil
	}
	var columns []*vector.Vector
	for _, place := range l.def.Key {
		key, err := readRows(b.Block, &l.def.Columns[place], l.rows)
		if err != nil {
			return err
		}
		columns = append(columns, key)
	}
	sources, err := b.Column(&versionColumns[sourceColumn])
	if err != nil {
		return err
	}
	l.all = l.index.hasher.hash(l.all[:0], columns, 0, len(l.rows))
	for i, row := range l.rows {
		version, n := sourceOf(sources.Int(int(row))), shardOf(l.all[i])
		marker := b.Markers != nil && b.Markers.Contains(row)
		l.hashes[n] = append(l.hashes[n], l.all[i])
		l.refs[n] = append(l.refs[n], newRef(Place{Block: number, Row: uint16(row)}, &version, marker))
	}
	return nil
}

func readRows(block *segment.Block, c *schema.Column, rows []uint32) (*vector.Vector, error) {
	chunk, err := block.Column(c)
	if err != nil {
		return nil, err
	}
	return new(column.Reader).Read(chunk, column.Pick(rows))
}

// insert empties the sorted entries into their shards. Each block starts at another, so that loaders do not queue.
func (l *loader) insert(block int) {
	const spread = 157 // about the golden section of shardCount
	for step := range shardCount {
		if n := (block*spread + step) % shardCount; len(l.hashes[n]) > 0 {
			l.insertInto(n)
		}
	}
}

func (l *loader) insertInto(n int) {
	l.locks[n].Lock()
	defer l.locks[n].Unlock() // or a panic would leave the other loaders waiting
	shards := &l.index.shards
	s, hashes := &shards[n], l.hashes[n]
	shards.reserve(n, max(l.perShard, s.used+len(hashes)))
	shards.touch(hashes)
	for i, hash := range hashes {
		s.insert(s.seek(hash), entry{hash: hash, ref: l.refs[n][i]})
	}
	l.hashes[n], l.refs[n] = hashes[:0], l.refs[n][:0]
}
