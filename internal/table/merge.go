package table

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/RoaringBitmap/roaring"

	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/segment"
	"github.com/gamay-db/gamay/internal/upsert"
	"github.com/gamay-db/gamay/internal/vfs"
)

// readerGrace is how long the readers from before a merge get to finish with the key index as they know it.
// After that their lookups become scans.
const readerGrace = 200 * time.Millisecond

var errOvertaken = errors.New("a column was dropped during the merge")

// A merge replaces a run of sealed segments by one that holds their live rows and markers, while ingest goes on.
// Nothing counts until the record of the replacement is committed: before that, its file is an orphan.
type merge struct {
	*merger
	replacement
	def     *schema.Definition
	layout  *segment.Layout
	horizon upsert.MarkerHorizon
	voided  int

	purge     *purge  // nil unless it serves one
	inTransit KeyTest // of the purge, for the markers that there are at the start

	from    []*mergeSource
	dead    int64 // the rows of from that are neither live nor markers at the start
	written []*mergedBlock
	result  manifestSegment
}

// A mergeSource is a block that is being replaced.
type mergeSource struct {
	frozenBlock                      // as far as its changes have been carried over
	block       *block               // as it is now, under the table's lock
	to          []upsert.Destination // by row; nil if none is kept
}

type mergedBlock struct {
	data                     *segment.Block
	hidden, markers, removed rowSet
}

// merge runs one merge to its end. The caller holds the token for moving rows. p is nil unless it serves a purge.
func (m *merger) merge(ctx context.Context, sequences []uint64, p *purge) error {
	g := &merge{merger: m, purge: p, replacement: replacement{sources: sequences}}
	m.report(func(a *Activity) { a.Merging = true })
	defer m.report(func(a *Activity) { a.Merging = false })
	if err := g.begin(ctx); err != nil {
		return err
	}
	if err := g.readSources(ctx); err != nil {
		return err
	}
	if err := g.writeFile(); err != nil {
		return err
	}
	g.pace.rest(ctx)
	ticket, err := g.swap(ctx)
	if err != nil {
		return errors.Join(err, g.discardFile())
	}
	if p != nil {
		p.Rows += g.dead
	}
	// From here on the index needs the merge to finish, whoever asked for it.
	if err := m.AwaitVisible(m.life, ticket); err != nil {
		return err
	}
	return g.retire()
}

func (g *merge) begin(ctx context.Context) error {
	if err := g.stuck(); err != nil { // it would take the room that the others wait for
		return err
	}
	if err := g.lockWritable(ctx); err != nil {
		return err
	}
	defer g.mu.Unlock()
	s := g.state
	place, found := s.placeOf(g.sources)
	if !found {
		panic("table: a merge of segments that are not sealed neighbours")
	}
	for _, p := range s.parts[place : place+len(g.sources)] {
		for _, b := range p.blocks {
			g.from = append(g.from, &mergeSource{frozenBlock: b.freeze(), block: b})
			g.dead += int64(count(b.hidden.freeze()) - count(b.markers.freeze()))
		}
	}
	g.def, g.layout, g.horizon, g.voided = g.Definition(), g.Table.layout, s.markerHorizon(), s.voided
	if g.purge != nil && g.purge.options.InTransit != nil {
		g.inTransit = g.purge.options.InTransit(g.def, s.cursors)
	}
	g.result = manifestSegment{sequence: s.nextSequence, begun: s.parts[place].begun}
	s.nextSequence++
	g.pace.resume()
	return nil
}

// writeFile makes the copied blocks durable, and trades them for their file's.
func (g *merge) writeFile() error {
	if len(g.written) == 0 {
		return nil
	}
	for _, b := range g.written {
		g.result.blocks, b.data = append(g.result.blocks, frozenBlock{rows: b.data.Rows(), data: b.data}), nil
	}
	file, err := g.dir.writeSegment(&g.result, g.Definition().Indexes)
	if err != nil {
		_ = g.dir.fs.RemoveAll(g.dir.numbered(g.result.sequence, segmentSuffix)) // only to give the space back
		return err
	}
	g.shelf.keep(file)
	g.result.attach(file.blocks)
	g.merged = &g.result
	if err = g.dir.fs.SyncDir(g.dir.path); err != nil && !vfs.IsFull(err) {
		return g.fail(err) // the log's name may be what was lost
	}
	// Its sources go only after its record and a manifest, so a file that leaves no room for those frees nothing.
	if disk := g.dir.fs.Space(g.dir.path); err == nil && disk.Free < reserveOf(disk)/reserveShare {
		err = fmt.Errorf("%w: %w after the merge", vfs.ErrFull, tooLittle{disk.Free, reserveOf(disk) / reserveShare})
	}
	if err != nil {
		return errors.Join(err, g.discardFile())
	}
	return nil
}

func (g *merge) discardFile() error {
	if g.merged == nil {
		return nil
	}
	return errors.Join(g.shelf.drop([]uint64{g.merged.sequence}), g.dir.fs.Remove(g.dir.numbered(g.merged.sequence, segmentSuffix)))
}

// swap carries over what has happened to the rows since they were copied, and makes the replacement. Most of the
// carrying is done beside ingest, in rounds that each have only the one before to catch up with.
func (g *merge) swap(ctx context.Context) (Ticket, error) {
	const rounds = 2
	for range rounds {
		var now []frozenBlock
		if err := g.underLock(func() { now = g.look() }); err != nil {
			return 0, err
		}
		g.carryOver(now)
	}
	if err := g.stuck(); err != nil {
		return 0, err
	}
	if err := g.lockWritable(ctx); err != nil {
		return 0, err
	}
	defer g.mu.Unlock()
	s, numbers := g.state, g.state.nextNumbers(len(g.written))
	if s.voided != g.voided {
		return 0, errOvertaken
	} else if len(s.blocks)+len(numbers) > upsert.MaxBlocks {
		return 0, errTooManyBlocks
	}
	g.carryOver(g.look())
	for i, b := range g.written {
		to := &g.result.blocks[i]
		to.number, to.hidden, to.markers, to.removed = numbers[i], b.hidden.freeze(), b.markers.freeze(), b.removed.freeze()
	}
	return g.atomically(func() error {
		if g.index != nil {
			replaced := make(map[uint32][]upsert.Destination, len(g.from))
			for _, source := range g.from {
				replaced[source.number] = source.to
			}
			g.index.Replace(replaced, numbers)
		}
		place, _ := s.placeOf(g.sources)
		s.replace(place, &g.replacement)
		g.pending.replace(&g.replacement)
		return nil
	})
}

// look returns the sources as they are now. The caller holds the lock.
func (g *merge) look() []frozenBlock {
	now := make([]frozenBlock, len(g.from))
	for i, source := range g.from {
		now[i] = source.block.freeze()
	}
	return now
}

// carryOver does to the copies what was done to their rows. Rows only ever become hidden or removed, or cease to be markers.
func (g *merge) carryOver(now []frozenBlock) {
	for i, source := range g.from {
		g.forCopies(source, now[i].hidden, source.hidden, func(b *mergedBlock, row uint16) { b.hidden.add(row) })
		g.forCopies(source, now[i].removed, source.removed, func(b *mergedBlock, row uint16) { b.removed.add(row) })
		g.forCopies(source, source.markers, now[i].markers, func(b *mergedBlock, row uint16) { b.markers.remove(row) })
		source.frozenBlock = now[i]
	}
	for _, b := range g.written {
		b.hidden.freeze()
		b.markers.freeze()
		b.removed.freeze()
	}
}

// forCopies visits the copies of the rows that one set has and another lacks.
func (g *merge) forCopies(source *mergeSource, in, notIn *roaring.Bitmap, visit func(*mergedBlock, uint16)) {
	if in == notIn || source.to == nil {
		return
	}
	if rows := difference(in, notIn); rows != nil {
		for _, row := range rows.ToArray() {
			if to := source.to[row]; to != 0 {
				n, copied := to.Split()
				visit(g.written[n], copied)
			}
		}
	}
}

// retire takes the replaced blocks out of the key index, and leaves their files and numbers to the last reader.
func (g *merge) retire() error {
	old := retirement{merges: g.shelf.latest().merges, sequences: g.sources}
	for _, source := range g.from {
		old.numbers = append(old.numbers, source.number)
	}
	if g.index != nil {
		for end := time.Now().Add(min(readerGrace, g.limits.merge.tick)); g.shelf.mergesSeen() < old.merges && time.Now().Before(end); {
			time.Sleep(time.Millisecond)
		}
		g.pace.resume()
		for done := false; !done; g.pace.rest(g.life) {
			if err := g.whileWritable(g.life, func() error { done = g.index.Repoint(); return nil }); err != nil {
				return err
			}
		}
	}
	g.retired = append(g.retired, old)
	g.reclaim()
	g.clearProblem()
	g.report(func(a *Activity) {
		a.Merges++
		for _, b := range g.result.blocks {
			a.Rows += int64(b.rows)
		}
	})
	return nil
}
