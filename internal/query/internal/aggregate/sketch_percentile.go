package aggregate

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"slices"

	"github.com/gamay-db/gamay/internal/vector"
)

var _ = register(Function{
	Name: "percentileTDigest", Aliases: []string{"percentileSmartTDigest"}, Family: Percentiles, Params: oneNumber,
	Constants: []Constant{percent, {"tuning", vector.Null, true}}, Elements: true, resolve: resolveEstimate(vector.Double, 100, pinotPlace),
	Doc: "`percentile` in bounded memory: exact up to 2,048 distinct values, then interpolated within 1,024 to 2,048 narrow ranges of values. " +
		"The tuning is ignored.",
	Example: Example{"percentileTDigest(amount, 25)", "10.5"},
})

var _ = register(Function{
	Name: "percentileEst", Family: Percentiles, Params: oneNumber, Constants: []Constant{percent}, Elements: true,
	resolve: resolveEstimate(vector.Long, 100, pinotPlace),
	Doc:     "The same as a LONG, with any fraction dropped.",
	Example: Example{"percentileEst25(amount)", "10"},
})

var _ = register(Function{
	Name: "percentileKLL", Family: Percentiles, Params: oneNumber, Constants: []Constant{percent, {"tuning", vector.Null, true}}, Elements: true,
	resolve: resolveEstimate(vector.Double, 100, func(n, percent float64) float64 { return discretePlace(n, percent/100) }),
	Doc:     "As `percentileTDigest`, but the first value at which the percent is reached, as in `percentileDisc`.",
	Example: Example{"percentileKLL(amount, 25)", "5.0"},
})

var _ = register(Function{
	Name: "approxPercentile", Aliases: []string{"approxQuantile"}, Family: Percentiles, Params: oneNumber, Constants: []Constant{fraction},
	resolve: resolveEstimate(vector.Double, 1, discretePlace),
	Doc:     "`percentileKLL` for a fraction from 0 to 1.",
	Example: Example{"approx_percentile(amount, 0.99)", "40.0"},
})

var errEstimateOverflow = errors.New("the percentile does not fit a LONG; percentileTDigest gives a DOUBLE")

func resolveEstimate(result vector.Type, most float64, rule placeRule) func(Spec) (Call, error) {
	return func(s Spec) (Call, error) {
		p, err := checkPercentile(s, most)
		place := func(n int64) int64 { return int64(rule(float64(n), p)) }
		return sketchKind{
			result:    result,
			newKeyer:  func() func(*vector.Vector) []int64 { return new(ranker).of },
			newSketch: func() sketch { return &distribution{} },
			ofKeys: func(out *vector.Vector, ranks []int64) error {
				if len(ranks) == 0 {
					out.AppendNull()
					return nil
				}
				slices.Sort(ranks)
				return appendEstimate(out, vector.FloatOfRank(ranks[place(int64(len(ranks)))]))
			},
			ofSketch: func(out *vector.Vector, s sketch) error { return appendEstimate(out, s.(*distribution).at(place)) },
		}.call(), err
	}
}

func appendEstimate(out *vector.Vector, x float64) error {
	switch {
	case out.Type == vector.Double:
		out.AppendFloat(x)
	case x >= math.MinInt64 && x < math.MaxInt64:
		out.AppendInt(int64(x))
	default:
		return errEstimateOverflow
	}
	return nil
}

const mostBuckets = 2048

// A bucket counts the ranks that agree in all but their last bits.
type bucket struct{ count, least, most int64 }

// A distribution ignores as few of the ranks' last bits as leave it at most mostBuckets buckets. Ranks are the bits
// of floats, so buckets have about equal relative widths. Unlike a t-digest or KLL, it does not depend on order or chance.
type distribution struct {
	slots   []bucket // open addressing; a free slot has no count
	buckets int
	ignored int
}

func (d *distribution) size() int { return 24 * len(d.slots) }

func (d *distribution) add(ranks []int64) int {
	before := d.size()
	for _, rank := range ranks {
		d.insert(bucket{1, rank, rank})
	}
	return d.size() - before
}

func (d *distribution) insert(b bucket) {
	if 2*d.buckets >= len(d.slots) && len(d.slots) < 2*mostBuckets {
		d.refill(d.used(), max(8, 2*len(d.slots)))
	}
	slots, ignored := d.slots, d.ignored&63
	key := b.least >> ignored
	at := slotOf(key, len(slots))
	for slots[at].count != 0 && slots[at].least>>ignored != key {
		at = (at + 1) & uint64(len(slots)-1)
	}
	if slot := &slots[at]; slot.count != 0 {
		*slot = bucket{slot.count + b.count, min(slot.least, b.least), max(slot.most, b.most)}
		return
	}
	slots[at] = b
	if d.buckets++; d.buckets > mostBuckets {
		d.coarsen()
	}
}

func (d *distribution) used() []bucket {
	used := make([]bucket, 0, d.buckets)
	for _, b := range d.slots {
		if b.count != 0 {
			used = append(used, b)
		}
	}
	return used
}

func (d *distribution) sorted() []bucket {
	used := d.used()
	slices.SortFunc(used, func(a, b bucket) int { return cmp.Compare(a.least, b.least) })
	return used
}

func (d *distribution) refill(buckets []bucket, slots int) {
	d.slots, d.buckets = vector.Resize(d.slots, slots), 0
	clear(d.slots)
	for _, b := range buckets {
		d.insert(b)
	}
}

// coarsen ignores one more bit or, the first time, just enough for the two closest buckets to become one.
func (d *distribution) coarsen() {
	if d.ignored > 0 {
		d.ignored++
		d.refill(d.used(), len(d.slots))
		return
	}
	buckets := d.sorted()
	d.ignored = 63
	for i, b := range buckets[1:] {
		d.ignored = min(d.ignored, bits.Len64(uint64(b.least^buckets[i].least)))
	}
	d.refill(buckets, len(d.slots))
}

func (d *distribution) encode(dst []byte) []byte {
	dst = append(dst, byte(d.ignored))
	for _, b := range d.used() {
		for _, x := range [...]int64{b.count, b.least, b.most} {
			dst = binary.LittleEndian.AppendUint64(dst, uint64(x))
		}
	}
	return dst
}

func (d *distribution) merge(encoded []byte) int {
	before := d.size()
	if ignored := int(encoded[0]); ignored > d.ignored {
		d.ignored = ignored
		d.refill(d.used(), len(d.slots))
	}
	read := func(b []byte) int64 { return int64(binary.LittleEndian.Uint64(b)) }
	for b := range slices.Chunk(encoded[1:], 24) {
		d.insert(bucket{read(b), read(b[8:]), read(b[16:])})
	}
	return d.size() - before
}

// at returns the value at a place, which depends on the number of values, as if each bucket's were evenly spaced.
func (d *distribution) at(place func(n int64) int64) float64 {
	buckets, n := d.sorted(), int64(0)
	for _, b := range buckets {
		n += b.count
	}
	at := place(n)
	for ; at >= buckets[0].count; buckets = buckets[1:] {
		at -= buckets[0].count
	}
	b := buckets[0]
	least, most := vector.FloatOfRank(b.least), vector.FloatOfRank(b.most)
	switch at {
	case 0:
		return least
	case b.count - 1:
		return most
	}
	return interpolate(least, most, float64(at)/float64(b.count-1))
}
