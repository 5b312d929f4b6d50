package table

import (
	"cmp"
	"slices"
	"time"

	"github.com/gamay-db/gamay/internal/machine"
)

// mergeLimits say when segments are merged, and into how large a one.
type mergeLimits struct {
	tick    time.Duration // between looks at a table that changes; without one, only Compact merges
	still   time.Duration // without a new row, after which a table counts as still
	settled time.Duration // and after which even a few dead rows go

	fewSegments int // so many are not merged for being small
	fewRows     int // fewer dead rows than this wait until the table has settled; smaller segments are all of one tier
	rows, bytes int // that a merge writes at most, unless one segment has more
}

var defaultMergeLimits = mergeLimits{
	tick: 500 * time.Millisecond, still: 2 * time.Second, settled: 30 * time.Second,
	fewSegments: 9, fewRows: 4096, rows: machine.Merge.UpTo(256<<20) / 64, bytes: machine.Merge.UpTo(256 << 20),
}

const (
	// A merge for size gives a segment of at least tierStep times its largest source, so a row is written again a
	// logarithmic number of times.
	tierStep = 4

	mostSources = 1024

	// Expired rows mostly fill whole blocks, which cost queries nothing, and more follow each minute. So it takes
	// this many of them to count as one replaced row.
	removedPerDead = 5

	fewBytes = 1 << 20 // of dead rows; more do not wait until the table has settled, however few rows they are
)

// A load is how busy ingest is.
type load int

const (
	settled load = iota
	still
	flowing
	catchingUp
)

// deadShare is the part of a segment that must be dead for it to be written again. Freeing a row then costs at most
// 49, 9 or half a row written: the busier the table, the less.
func (l load) deadShare() float64 {
	return [...]float64{settled: 0.02, still: 0.02, flowing: 0.1, catchingUp: 2.0 / 3}[l]
}

// A candidate is a sealed segment, as far as choosing merges goes.
type candidate struct {
	sequence            uint64
	rows, dead, removed int // dead includes removed, and markers that are behind the horizon
	bytes               int
	stale               bool // it stores a column that was dropped, text that a merge would compress, or what a purge erases
	unindexed           bool // its indexes, or the order of its rows, are not those of the config
	shunned             bool // a merge of it failed lately
}

func candidateOf(v *SegmentView) candidate {
	dead, _ := v.Dead()
	return candidate{sequence: v.sequence, rows: v.rows, dead: dead, removed: v.removed, bytes: int(v.Bytes), stale: v.stale}
}

// dirty reports whether Compact has to write the segment again, whatever its neighbours are.
func (c *candidate) dirty() bool { return c.dead > 0 || c.stale || c.unindexed }

// kept estimates what a merge would write.
func (c *candidate) kept() extent {
	return extent{rows: c.rows - c.dead, bytes: int(float64(c.bytes) * float64(c.rows-c.dead) / float64(c.rows))}
}

// wasteful reports whether a segment is worth writing again for its dead rows or its indexes alone.
func (l *mergeLimits) wasteful(c *candidate, now load) bool {
	if c.unindexed && !c.shunned && now != catchingUp {
		return true
	}
	if c.dead < l.fewRows && c.bytes-c.kept().bytes < fewBytes && now != settled {
		return false
	}
	weighed := float64(c.dead-c.removed) + float64(c.removed)/removedPerDead
	return !c.shunned && (weighed >= now.deadShare()*float64(c.rows) || float64(c.dead) >= catchingUp.deadShare()*float64(c.rows))
}

// A run is the neighbours all[from:to] of some candidates.
type run struct {
	from, to int
	kept     extent
	rows     int
}

// extend adds the candidate before or after a run, if the merge stays within its limits. What it reads is limited
// too, since it takes four bytes a row to say where each went.
func (l *mergeLimits) extend(r *run, all []candidate, i int) bool {
	kept, rows := r.kept.plus(all[i].kept()), r.rows
	if all[i].dead < all[i].rows {
		rows += all[i].rows
	}
	if all[i].shunned || r.to > r.from && (kept.rows > l.rows || kept.bytes > l.bytes || rows > 4*l.rows || r.to-r.from == mostSources) {
		return false
	}
	*r = run{from: min(r.from, i), to: max(r.to, i+1), kept: kept, rows: rows}
	return true
}

// choose returns the next merge, or an empty run.
func (l *mergeLimits) choose(all []candidate, now load) run {
	if r := l.chooseWasteful(all, now); r.to > r.from || len(all) <= l.fewSegments {
		return r
	}
	return l.chooseSmall(all)
}

// chooseWasteful takes the segment that is most dead, with the neighbours that are wasteful too or add little.
func (l *mergeLimits) chooseWasteful(all []candidate, now load) run {
	worst := -1
	for i := range all {
		if c := &all[i]; l.wasteful(c, now) && (worst < 0 || c.dead*all[worst].rows > all[worst].dead*c.rows) {
			worst = i
		}
	}
	if worst < 0 {
		return run{}
	}
	r := run{from: worst, to: worst}
	l.extend(&r, all, worst)
	spare := r.kept.rows / tierStep
	joins := func(i int) bool {
		if i < 0 || i == len(all) {
			return false
		}
		if !l.wasteful(&all[i], now) {
			if all[i].kept().rows > spare {
				return false
			}
			spare -= all[i].kept().rows
		}
		return l.extend(&r, all, i)
	}
	for grew := true; grew; {
		grew = joins(r.from-1) || joins(r.to)
	}
	return r
}

// chooseCheapest is choose for a disk that is short of room: the wasteful segment that needs the least of it, alone.
func (l *mergeLimits) chooseCheapest(all []candidate, now load) run {
	for _, r := range oneByOne(all, func(c *candidate) bool { return c.dead > 0 && l.wasteful(c, now) }) {
		return r
	}
	return run{}
}

// oneByOne returns a merge for each of some segments, the one that writes least first. So each frees room for the next.
func oneByOne(all []candidate, wanted func(*candidate) bool) (runs []run) {
	for i := range all {
		if c := &all[i]; wanted(c) && !c.shunned {
			runs = append(runs, run{from: i, to: i + 1, kept: c.kept()})
		}
	}
	slices.SortStableFunc(runs, func(a, b run) int { return cmp.Compare(a.kept.bytes, b.kept.bytes) })
	return runs
}

// chooseSmall takes the longest run that climbs a tier.
func (l *mergeLimits) chooseSmall(all []candidate) (best run) {
	for from := range all {
		r, total, largest := run{from: from, to: from}, 0, 0
		for r.to < len(all) && l.extend(&r, all, r.to) {
			size := l.sizeOf(&all[r.to-1])
			if total, largest = total+size, max(largest, size); total >= tierStep*largest && r.to-r.from > best.to-best.from {
				best = r
			}
		}
		if best.to-best.from == mostSources {
			break
		}
	}
	return best
}

// sizeOf measures in rows, of which wide ones count as several.
func (l *mergeLimits) sizeOf(c *candidate) int {
	kept := c.kept()
	return max(l.fewRows, kept.rows, kept.bytes/(l.bytes/l.rows))
}

// chooseAll returns the merges that leave no dead row, no dropped column, and no small segments side by side.
func (l *mergeLimits) chooseAll(all []candidate) (runs []run) {
	worthIt := func(i int) bool { return all[i].dirty() || l.sizeOf(&all[i]) < l.rows/tierStep }
	for from := 0; from < len(all); {
		r := run{from: from, to: from}
		for r.to < len(all) && worthIt(r.to) {
			if !l.extend(&r, all, r.to) {
				break
			}
		}
		if r.to > from+1 || r.to > from && all[from].dirty() {
			runs = append(runs, r)
		}
		from = max(r.to, from+1)
	}
	return runs
}

func (r run) sequences(all []candidate) (sequences []uint64) {
	for _, c := range all[r.from:r.to] {
		sequences = append(sequences, c.sequence)
	}
	return sequences
}
