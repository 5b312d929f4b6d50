package aggregate

import (
	"context"
	"math/bits"
	"math/rand/v2"

	"github.com/gamay-db/gamay/internal/vector"
)

// A sketch summarises 64-bit keys in bounded memory. What it holds depends only on the keys, never on their order or
// on how sketches were merged.
type sketch interface {
	// add and merge return by how many bytes the sketch grew.
	add(keys []int64) int
	// encode appends what merge reads.
	encode(dst []byte) []byte
	merge(encoded []byte) int
}

// A sketchKind is one way to summarise values.
type sketchKind struct {
	result vector.Type
	// newKeyer returns what gives each row's key, lent until its next call.
	newKeyer  func() func(*vector.Vector) []int64
	newSketch func() sketch
	// ofKeys appends the result for a few keys, which it may reorder. It agrees with ofSketch.
	ofKeys   func(out *vector.Vector, keys []int64) error
	ofSketch func(out *vector.Vector, s sketch) error
}

func (k sketchKind) call() Call {
	return Call{Result: k.result, StateTypes: []vector.Type{vector.ListOf(vector.Long), vector.Bytes}, New: func() Accumulator {
		return &sketches{kind: k, keys: k.newKeyer(), loose: newBag(vector.Long)}
	}}
}

// looseKeys is how many keys a group has before it gets a sketch. A million small groups then need no million objects.
const looseKeys = 32

// sketches keep each group's first keys loose in a bag, and the rest in a sketch of its own. Both make up its state.
type sketches struct {
	kind  sketchKind
	keys  func(*vector.Vector) []int64
	loose bag
	taken []uint8  // how many loose keys each group has
	own   []sketch // nil for a small group
	bytes int      // of the sketches
	lists spreader
}

func (s *sketches) Grow(groups int) {
	s.loose.Grow(groups)
	s.taken, s.own = grow(s.taken, groups), grow(s.own, groups)
}

func (s *sketches) Update(rows Rows, args []*vector.Vector) { s.add(rows, s.keys(args[0])) }

func (s *sketches) add(rows Rows, keys []int64) {
	if rows.Groups == nil && len(keys) > looseKeys {
		s.bytes += s.sketchOf(0).add(keys)
		return
	}
	for i, key := range keys {
		if g := rows.group(i); s.taken[g] < looseKeys {
			s.taken[g]++
			s.loose.owners = append(s.loose.owners, g)
			s.loose.columns[0].AppendInt(key)
		} else {
			s.bytes += s.sketchOf(g).add(keys[i : i+1])
		}
	}
}

func (s *sketches) sketchOf(group uint32) sketch {
	if s.own[group] == nil {
		const overhead = 96
		s.own[group], s.bytes = s.kind.newSketch(), s.bytes+overhead
	}
	return s.own[group]
}

func (s *sketches) Merge(rows Rows, state []*vector.Vector) {
	s.lists.spread(rows, state[:1], func(rows Rows, keys []*vector.Vector) { s.add(rows, keys[0].Ints) })
	for i := range rows.Count {
		if encoded := state[1].Bytes(i); len(encoded) > 0 {
			s.bytes += s.sketchOf(rows.group(i)).merge(encoded)
		}
	}
}

func (s *sketches) State() ([]*vector.Vector, error) {
	encoded := vector.New(vector.Bytes)
	for _, own := range s.own {
		if own != nil {
			encoded.Data = own.encode(encoded.Data)
		}
		encoded.EndText()
	}
	return []*vector.Vector{s.loose.lists()[0], encoded}, nil
}

func (s *sketches) Finish(ctx context.Context) (_ *vector.Vector, err error) {
	lists, pace, out := s.loose.lists()[0], pacer{ctx: ctx}, vector.New(s.kind.result)
	var encoded []byte
	for g, own := range s.own {
		keys := lists.Elems.Ints[lists.Offsets[g]:lists.Offsets[g+1]]
		if own == nil {
			err = s.kind.ofKeys(out, keys)
		} else {
			all := s.kind.newSketch() // a copy, since the loose keys stay loose
			encoded = own.encode(encoded[:0])
			all.merge(encoded)
			all.add(keys)
			pace.spend(len(encoded))
			err = s.kind.ofSketch(out, all)
		}
		if err != nil {
			return nil, err
		} else if !pace.spend(len(keys)) {
			return nil, pace.stopped
		}
	}
	return out, nil
}

func (s *sketches) Size() int { return s.loose.Size() + cap(s.taken) + 16*cap(s.own) + s.bytes }

// mixBits is a one-to-one mixing of the bits, the finaliser of SplitMix64. Servers must agree on it.
func mixBits(key int64) uint64 {
	x := uint64(key) + 0x9E3779B97F4A7C15
	x = (x ^ x>>30) * 0xBF58476D1CE4E5B9
	x = (x ^ x>>27) * 0x94D049BB133111EB
	return x ^ x>>31
}

// salt differs from run to run, so that no set of keys always collides.
var salt = rand.Int64() //nolint:gosec // no secret depends on it

// slotOf returns where a key belongs in a table whose size is a power of two. The size goes into the hash: otherwise
// keys read from one table would arrive at a smaller one in the order of its slots, and pile up.
func slotOf(key int64, slots int) uint64 {
	high, low := bits.Mul64(uint64(key^salt)+uint64(slots)*0xBF58476D1CE4E5B9, 0x9E3779B97F4A7C15)
	return (high ^ low) & uint64(slots-1)
}
