package aggregate

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/gamay-db/gamay/internal/vector"
)

// wordsPerMember bounds the bitmaps at about what the hash tables would take for the same values.
const wordsPerMember = 8

// bitmaps has a row of bits for each of the first groups, over the same range of integers.
type bitmaps struct {
	first         int64 // the least integer, over 64
	width, groups int   // width is in words
	words         []int64
}

func (b *bitmaps) of(group int) []int64 { return b.words[group*b.width:][:b.width] }

// set marks the values that it has a bit for, and appends the other rows to missed.
func (b *bitmaps) set(rows Rows, ints []int64, missed []uint32) []uint32 {
	words, first, width, groups := b.words, b.first, uint64(b.width), uint64(b.groups)
	if rows.Groups == nil {
		words = words[:width]
		for i, x := range ints {
			if at := uint64(x>>6 - first); at < uint64(len(words)) {
				words[at] |= 1 << (x & 63)
			} else {
				missed = append(missed, uint32(i))
			}
		}
		return missed
	}
	for i, group := range rows.Groups[:len(ints)] {
		if at := uint64(ints[i]>>6 - first); at < width && uint64(group) < groups {
			words[uint64(group)*width+at] |= 1 << (ints[i] & 63)
		} else {
			missed = append(missed, uint32(i))
		}
	}
	return missed
}

func (b *bitmaps) covers(group int, first int64, words int) bool {
	return group < b.groups && first >= b.first && first+int64(words) <= b.first+int64(b.width)
}

func (b *bitmaps) unite(group int, first int64, words []int64) {
	own := b.of(group)[first-b.first:][:len(words)]
	for i, word := range words {
		own[i] |= word
	}
}

func ones(words []int64) (n int) {
	for _, word := range words {
		n += bits.OnesCount64(uint64(word))
	}
	return n
}

// distinctInts counts distinct integers in bitmaps while they lie close together, as ids do. Its plain twin, rest,
// takes the values that have no bit, until the bitmaps can be widened for all of them.
//
// Ten million rows of a million ids in four groups took about 5 ns a row, against 120.
//
// Its state is rest's, and for each group a list that is empty or has the first of its bitmap and then the words.
type distinctInts struct {
	bitmaps
	rest    *distinct
	newRest func() *distinct
	// patience is how many more rows may miss the bitmaps before it is worth trying to widen them.
	patience int

	missed, owners []uint32
	flat, taken    vector.Vector
	lists          spreader
}

func (d *distinctInts) Grow(groups int) { d.rest.Grow(groups) }

func (d *distinctInts) Update(rows Rows, args []*vector.Vector) {
	values := args[0].Flat(&d.flat)
	if d.missed = d.set(rows, values.Ints, d.missed[:0]); len(d.missed) == 0 {
		return
	}
	if rows.Count = len(d.missed); rows.Groups != nil {
		d.owners = vector.Gather(d.owners[:0], rows.Groups, d.missed)
		rows.Groups = d.owners
	}
	d.rest.Update(rows, []*vector.Vector{values.Take(d.missed, &d.taken)})
	if d.patience -= rows.Count; d.patience <= 0 {
		d.widen(math.MaxInt64, math.MinInt64, 0)
	}
}

// widen makes room for all groups, the values of rest and the words from first to last, which will bring so many
// members, unless that takes too much.
func (d *distinctInts) widen(first, last int64, members int) {
	if loose := d.rest.values.Vector().Ints; len(loose) > 0 {
		first, last = min(first, slices.Min(loose)>>6), max(last, slices.Max(loose)>>6)
	}
	end := d.first + int64(d.width)
	if d.width > 0 {
		first, last = min(first, d.first), max(last, end-1)
	}
	margin := (last - first) / 8
	if d.width == 0 || first < d.first {
		first -= margin
	}
	if d.width == 0 || last >= end {
		last += margin
	}
	members += d.rest.len() + ones(d.words)
	if last-first >= int64(wordsPerMember*members/d.rest.groups) {
		d.patience = d.rest.len() + len(d.words)
		return
	}
	wider := bitmaps{first: first, width: int(last-first) + 1, groups: d.rest.groups}
	wider.words = make([]int64, wider.width*wider.groups)
	for group := range d.groups {
		wider.unite(group, d.first, d.of(group))
	}
	rows, values := d.rest.members()
	wider.set(rows, values.Flat(new(vector.Vector)).Ints, nil)
	d.bitmaps, d.rest, d.patience = wider, d.newRest(), len(wider.words)/8
	d.rest.Grow(wider.groups)
}

func (d *distinctInts) Merge(rows Rows, state []*vector.Vector) {
	tried := false
	for i := range rows.Count {
		list := state[1].Elems.Ints[state[1].Offsets[i]:state[1].Offsets[i+1]]
		if len(list) == 0 || state[1].IsNull(i) {
			continue
		}
		group, first, words := int(rows.group(i)), list[0], list[1:]
		if !tried && !d.covers(group, first, len(words)) {
			tried = true
			d.widen(first, first+int64(len(words))-1, ones(state[1].Elems.Ints[state[1].Offsets[i]:state[1].Offsets[rows.Count]]))
		}
		if d.covers(group, first, len(words)) {
			d.unite(group, first, words)
		} else {
			d.addEach(rows, i, first, words)
		}
	}
	d.lists.spread(rows, state[:1], d.Update)
}

// addEach merges one row's bitmap value by value.
func (d *distinctInts) addEach(rows Rows, row int, first int64, words []int64) {
	values := vector.New(d.rest.typ)
	for at, word := range words {
		for ; word != 0; word &= word - 1 {
			values.AppendInt((first+int64(at))<<6 + int64(bits.TrailingZeros64(uint64(word))))
		}
		if some := (Rows{Count: values.Len()}); some.Count >= vector.BatchRows || at == len(words)-1 {
			if rows.Groups != nil {
				some.Groups = slices.Repeat(rows.Groups[row:row+1], some.Count)
			}
			d.Update(some, []*vector.Vector{values})
			values.Reset(values.Type)
		}
	}
}

func (d *distinctInts) State() ([]*vector.Vector, error) {
	lists := vector.New(vector.ListOf(vector.Long))
	lists.Elems.Ints = make([]int64, 0, len(d.words)+d.groups)
	for group := range d.rest.groups {
		if group < d.groups {
			words := d.of(group)
			for len(words) > 0 && words[len(words)-1] == 0 {
				words = words[:len(words)-1]
			}
			if from := slices.IndexFunc(words, func(word int64) bool { return word != 0 }); from >= 0 {
				lists.Elems.Ints = append(append(lists.Elems.Ints, d.first+int64(from)), words[from:]...)
			}
		}
		lists.EndList()
	}
	state, err := d.rest.State()
	return append(state, lists), err
}

func (d *distinctInts) Finish(ctx context.Context) (*vector.Vector, error) {
	counts, err := d.rest.Finish(ctx)
	for group := 0; group < d.groups && err == nil; group++ {
		counts.Ints[group] += int64(ones(d.of(group)))
	}
	return counts, err
}

func (d *distinctInts) Size() int { return 8*len(d.words) + d.rest.Size() }
