package index

import (
	"bytes"
	"math"
	"slices"
	"sort"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/vector"
)

// Runs lists the rows of a block in the order of their values, cut into runs. A run has the values from its key up to
// the next run's. The rows of a list column are listed for each element, and null is in no run.
type Runs struct {
	keys  *vector.Vector
	kinds []uint8
	ends  []uint32 // in rows
	rows  rowLists
	count int // of the block's rows
	// inOrder says that the block itself is in this order. rows is then empty, and ends are the block's rows.
	inOrder bool
	limit   int // the rows that can be marked before a scan would be quicker
}

// The kinds of run.
const (
	severalValues uint8 = iota
	oneValue
	commonValue // one value, too common for its rows to be worth listing
)

// What a lookup costs, counted in rows marked.
const (
	searchCost = 32  // finding an interval's runs
	checkCost  = 3   // reading a row from the column
	slack      = 512 // the difference that nobody would notice
	// A scan for several intervals is so many times slower than one for a single range.
	severalFactor = 4
)

func openRuns(r *codec.Reader, t vector.Type, rows int) *Runs {
	x := &Runs{limit: r.UpTo(math.MaxInt32), inOrder: r.Bool(), count: rows}
	keys := readChunk(r, t)
	x.kinds, x.ends = readBuffer(r), arrow.GetData[uint32](readBuffer(r))
	x.rows = rowLists{zones: zonesOf(rows), lows: readBuffer(r), highs: readMask(r)}
	if r.Err() != nil {
		return nil
	}
	listed := len(x.rows.lows)
	if x.inOrder {
		listed = rows
	}
	if n := keys.Rows(); n == 0 || len(x.kinds) != n || len(x.ends) != n || !slices.IsSorted(x.ends) ||
		int(x.ends[n-1]) > listed || !x.inOrder && len(x.rows.highs) != wordsFor(n*x.rows.zones+listed) {
		r.Fail("an index's runs are malformed")
		return nil
	}
	values, err := new(column.Reader).Read(keys, column.Run(0, keys.Rows())) // only now is their number known to be sane
	if err != nil {
		r.Fail("an index's keys are malformed")
		return nil
	}
	x.keys = values.Flat(new(vector.Vector))
	return x
}

// A Finder looks values up in Runs, reusing its buffers. It serves one goroutine.
type Finder struct {
	// Checked counts the rows that had to be read from a column.
	Checked int64

	whole  []stretch // whose rows are all wanted
	edges  []stretch // whose rows must be checked
	found  column.Mask
	picks  []uint32
	reader column.Reader
}

// A stretch is the runs from:to.
type stretch struct {
	from, to int
	interval *Interval
}

// Keep narrows a mask to exactly the rows whose value, or one of whose elements, is in one of the intervals.
// If a scan would be quicker it leaves the mask alone, and reports false. open returns the column that x is of.
func (f *Finder) Keep(mask column.Mask, x *Runs, intervals []Interval, open func() (*column.Chunk, error)) (bool, error) {
	if !f.locate(x, intervals, mask.Count()) {
		return false, nil
	}
	f.found = vector.Resize(f.found, len(mask))
	clear(f.found)
	for _, s := range f.whole {
		if x.inOrder {
			addRange(f.found, x.start(s.from), x.start(s.to))
		}
		for run := s.from; run < s.to && !x.inOrder; run++ {
			f.picks = x.rows.appendTo(f.picks[:0], run, x.start(run), x.start(run+1))
			for _, row := range f.picks {
				if int(row) < x.count {
					f.found[row/64] |= 1 << (row % 64)
				}
			}
		}
	}
	for _, s := range f.edges {
		if err := f.check(mask, x, s, open); err != nil {
			return false, err
		}
	}
	mask.Keep(f.found)
	return true, nil
}

// locate finds the runs of the intervals, and reports whether going through them beats a scan of so many rows.
func (f *Finder) locate(x *Runs, intervals []Interval, wanted int) bool {
	allowed := x.limit
	if len(intervals) > 1 {
		allowed *= severalFactor
	}
	allowed = min(allowed, checkCost*wanted) + slack - searchCost*len(intervals)
	f.whole, f.edges = f.whole[:0], f.edges[:0]
	for i := 0; i < len(intervals) && allowed >= 0; i++ {
		in := &intervals[i]
		first, end := x.overlapping(in)
		// settle reports whether a run at the interval's edge is done with, and so not to be taken whole.
		settle := func(run int) bool {
			if x.kinds[run] != severalValues {
				return !in.has(x.keys, run)
			}
			f.edges = append(f.edges, stretch{run, run + 1, in})
			allowed -= checkCost * (x.start(run+1) - x.start(run))
			return true
		}
		if first < end && !in.Least.Null && settle(first) {
			first++
		}
		if first < end && !in.Most.Null && settle(end-1) {
			end--
		}
		if first >= end {
			continue
		}
		if f.whole = append(f.whole, stretch{from: first, to: end}); x.inOrder {
			continue
		}
		if allowed -= x.start(end) - x.start(first); bytes.IndexByte(x.kinds[first:end], commonValue) >= 0 {
			return false
		}
	}
	return allowed >= 0
}

// overlapping returns the runs that may hold values of an interval. All but the first and last hold no others.
func (x *Runs) overlapping(in *Interval) (first, end int) {
	end = len(x.kinds)
	if !in.Most.Null {
		end = sort.Search(end, func(run int) bool { return CompareTo(x.keys, run, &in.Most) > 0 })
	}
	if !in.Least.Null {
		first = max(sort.Search(end, func(run int) bool { return CompareTo(x.keys, run, &in.Least) > 0 })-1, 0)
	}
	return first, end
}

func (x *Runs) start(run int) int {
	if run == 0 {
		return 0
	}
	return int(x.ends[run-1])
}

// check reads the wanted rows of a run from the column, and adds those that are in its interval to f.found.
func (f *Finder) check(mask column.Mask, x *Runs, s stretch, open func() (*column.Chunk, error)) error {
	f.picks = f.picks[:0]
	for row := x.start(s.from); x.inOrder && row < x.start(s.to); row++ {
		f.picks = append(f.picks, uint32(row))
	}
	if !x.inOrder {
		f.picks = x.rows.appendTo(f.picks, s.from, x.start(s.from), x.start(s.to))
	}
	last := -1
	f.picks = slices.DeleteFunc(f.picks, func(row uint32) bool {
		isSound := int(row) > last && int(row) < x.count
		last = max(last, int(row))
		return !isSound || !mask.Has(int(row))
	})
	if len(f.picks) == 0 {
		return nil
	}
	chunk, err := open()
	if err != nil {
		return err
	}
	values, err := f.reader.Read(chunk, column.Pick(f.picks))
	if err != nil {
		return err
	}
	f.Checked += int64(len(f.picks))
	if least, most, ok := s.interval.integers(values); ok {
		for i, row := range f.picks {
			if x := values.Ints[i]; x >= least && x <= most {
				f.found.Add(int(row))
			}
		}
		return nil
	}
	for i, row := range f.picks {
		if s.interval.hasAny(values, i) {
			f.found.Add(int(row))
		}
	}
	return nil
}

func addRange(mask column.Mask, from, to int) {
	for from < to {
		n := min(64-from%64, to-from)
		mask[from/64] |= ^uint64(0) >> (64 - n) << (from % 64)
		from += n
	}
}
