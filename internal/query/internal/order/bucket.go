package order

import (
	"context"

	"github.com/gamay-db/gamay/internal/vector"
)

// BucketRows is the size below which neighbouring buckets are taken as one.
const BucketRows = 1 << 13

// A Bucket is the rows that all runs have for some keys.
type Bucket struct {
	Rows int
	// Before is how many rows the buckets before it have.
	Before int

	runs     []*Run
	from, to int
}

// Buckets returns the buckets of runs that one kind of router laid out, in order and none of them empty.
func Buckets(runs []*Run) []Bucket {
	var counts [buckets]int
	for _, run := range runs {
		if run.starts == nil {
			counts[0] += run.rows
			continue
		}
		for i := range counts {
			counts[i] += int(run.starts[i+1] - run.starts[i])
		}
	}
	var all []Bucket
	next := Bucket{runs: runs}
	for i, count := range counts {
		if next.Rows += count; next.Rows >= BucketRows || next.Rows > 0 && i == buckets-1 {
			next.to = i + 1
			all = append(all, next)
			next = Bucket{Before: next.Before + next.Rows, runs: runs, from: next.to}
		}
	}
	return all
}

// Size returns the bytes that a copy of the bucket takes.
func (b Bucket) Size() int {
	size := 0
	for _, run := range b.runs {
		from, to := run.span(b.from, b.to)
		for i := range run.columns {
			switch c := &run.columns[i]; c.Type.Class() {
			case vector.TextClass:
				size += 4*(to-from) + int(c.Offsets[to]-c.Offsets[from])
			case vector.ListClass:
				size += c.Slice(from, to).Size()
			default:
				size += 8 * (to - from)
			}
		}
	}
	return size
}

// Load replaces the rows of a batch with the bucket's.
func (b Bucket) Load(ctx context.Context, into *vector.Batch) error {
	return b.each(ctx, into, b.Rows, func() error { return nil })
}

// Each loads the bucket's rows into a batch, about as many as a run has at a time, and calls visit for each load.
func (b Bucket) Each(ctx context.Context, into *vector.Batch, visit func() error) error {
	return b.each(ctx, into, min(RunRows, RunBytes*b.Rows/(b.Size()+1)+1), visit)
}

func (b Bucket) each(ctx context.Context, into *vector.Batch, rows int, visit func() error) error {
	Empty(into, min(rows, b.Rows))
	left := b.Rows
	for _, run := range b.runs {
		from, to := run.span(b.from, b.to)
		if from == to {
			continue
		}
		if err := context.Cause(ctx); err != nil {
			return err
		}
		run.appendTo(into, from, to)
		if left -= to - from; into.Rows < rows && left > 0 {
			continue
		}
		if err := visit(); err != nil || left == 0 {
			return err
		}
		into.Reset()
	}
	return nil
}
