package table

import (
	"time"

	"github.com/RoaringBitmap/roaring"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/index"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/vector"
)

const (
	// sweepEvery is how long an expired row may stay in answers.
	sweepEvery = time.Minute

	// sweepRows is the most that one slice of a sweep reads while it holds the table's lock, give or take a block.
	sweepRows = 1 << 16
)

// An expiry says which rows are past retention at one moment.
type expiry struct {
	column *schema.Column
	cutoff vector.Value
	// earliest is the start of 1971. As in Pinot, a value before it is taken for no time: a zero, or the wrong unit.
	earliest vector.Value
}

// expiryOf reports false for a table that keeps its rows.
func expiryOf(def *schema.Definition, now time.Time) (expiry, bool) {
	if def.Retention <= 0 || def.TimeColumn < 0 {
		return expiry{}, false
	}
	cutoff, ok := def.Time.Cutoff(now.Add(-def.Retention))
	earliest, _ := def.Time.Cutoff(time.Date(1971, time.January, 1, 0, 0, 0, 0, time.UTC))
	return expiry{column: &def.Columns[def.TimeColumn], cutoff: cutoff, earliest: earliest}, ok
}

func (e *expiry) covers(times *vector.Vector, i int) bool {
	return e.isTime(times, i) && index.CompareTo(times, i, &e.cutoff) < 0
}

// isTime is false for a null, for the default that stands for one, and before earliest. Such a row never expires.
func (e *expiry) isTime(times *vector.Vector, i int) bool {
	return !times.IsNull(i) && index.CompareTo(times, i, &e.earliest) >= 0 && (e.column.Nullable || index.CompareTo(times, i, &e.column.Default) != 0)
}

func unexpired(rows *vector.Batch, expired func(*vector.Batch, int) bool) *vector.Batch {
	if expired == nil {
		return rows
	}
	kept := make([]uint32, 0, rows.Rows)
	for i := range rows.Rows {
		if !expired(rows, i) {
			kept = append(kept, uint32(i))
		}
	}
	return pick(rows, kept)
}

// A sweep is the committer's walk over all blocks, to remove the rows that have expired since they were stored.
type sweep struct {
	def    *schema.Definition // a new one begins a new sweep
	due    time.Time          // of the next slice
	next   int                // block number
	merges int                // those before it began: a later one may have moved rows behind it
}

// A sweepMemo spares later sweeps a block whose statistics stay old because of the rows that are gone already.
type sweepMemo struct {
	def    *schema.Definition
	rows   int
	oldest vector.Value // of the times that had not expired; null if there is none
}

// sweepSlice does some of a sweep if one is due, under the lock, and returns when to call it again.
func (c *committer) sweepSlice() time.Duration {
	def, now := c.Definition(), time.Now()
	if c.sweep.def != def {
		c.sweep = sweep{def: def, due: now}
	}
	if wait := c.sweep.due.Sub(now); wait > 0 {
		return wait
	}
	if c.sweep.merges != c.state.merges {
		c.sweep.next, c.sweep.merges = 0, c.state.merges
	}
	e, expires := expiryOf(def, now)
	for read := 0; expires && c.sweep.next < len(c.state.blocks); c.sweep.next++ {
		if read >= sweepRows {
			c.sweep.due = now.Add(syncPace)
			return syncPace
		}
		if b := c.state.blocks[c.sweep.next]; b != nil && b.mayExpire(def, &e) {
			read += b.data.Rows()
			if err := c.expire(b, def, &e); err != nil {
				c.log.Error("retention cannot read a block, whose rows stay", "error", err)
			}
		}
	}
	c.sweep = sweep{def: def, due: now.Add(sweepEvery)}
	return sweepEvery
}

// sweepAll does a whole sweep at once and commits it, before the table is in use.
func (c *committer) sweepAll() {
	for c.sweepSlice(); c.sweep.next > 0; c.sweepSlice() {
		c.sweep.due = time.Time{}
	}
	if !c.pending.empty() {
		c.commit(false)
	}
}

func (b *block) mayExpire(def *schema.Definition, e *expiry) bool {
	if m := &b.swept; m.def == def && m.rows == b.data.Rows() {
		return !m.oldest.Null && m.oldest.Compare(e.cutoff) < 0
	}
	stats := b.data.Stats(e.column)
	return max(stats.Nulls, count(b.removed.freeze())) < b.data.Rows() && (!stats.Bounded || stats.Min.Compare(e.cutoff) < 0)
}

// expire removes a block's expired rows. A delete's marker stays: its time may be invented, and it still has to hold
// off older versions.
func (t *Table) expire(b *block, def *schema.Definition, e *expiry) error {
	var times *vector.Vector
	err := bug.Guard(func() error {
		chunk, err := b.data.Column(e.column)
		if err == nil {
			times, err = chunk.Decode()
		}
		return err
	})
	if err != nil {
		return err
	}
	expired, oldest := roaring.New(), -1
	for row := range times.Len() {
		switch {
		case e.covers(times, row):
			expired.AddInt(row)
		case e.isTime(times, row) && (oldest < 0 || vector.Compare(times, row, times, oldest) < 0):
			oldest = row
		}
	}
	b.swept = sweepMemo{def: def, rows: times.Len(), oldest: vector.NullValue(times.Type)}
	if oldest >= 0 {
		b.swept.oldest = times.Value(oldest)
	}
	t.remove(b, difference(expired, b.markers.freeze()))
	return nil
}
