package join

import (
	"math/bits"
	"math/rand/v2"

	"github.com/zeebo/xxh3"

	"github.com/gamay-db/gamay/internal/vector"
)

// seed differs from run to run, so that no set of keys always collides.
var seed = rand.Uint64()

func hashInt(key int64) uint64 {
	high, low := bits.Mul64(uint64(key)^seed, 0x9E3779B97F4A7C15)
	high, low = bits.Mul64(high^low, 0xD6E8FEB86659FD93)
	return high ^ low
}

// hashOne hashes row i of a flat vector.
func hashOne(v *vector.Vector, i int) uint64 {
	switch class := v.Type.Class(); {
	case len(v.Nulls) > 0 && v.Nulls[i]:
		return seed
	case class == vector.TextClass:
		return xxh3.HashSeed(v.Data[v.Offsets[i]:v.Offsets[i+1]], seed)
	case class == vector.IntClass:
		return hashInt(v.Ints[i])
	case class == vector.FloatClass:
		return hashInt(vector.FloatRank(v.Floats[i]))
	}
	hash := ^seed
	for e := v.Offsets[i]; e < v.Offsets[i+1]; e++ {
		hash = combine(hash, hashOne(v.Elems, int(e)))
	}
	return hash
}

func combine(before, hash uint64) uint64 {
	return bits.RotateLeft64(before, 23)*0x9E3779B97F4A7C15 + hash
}

// scratch is the memory that one goroutine reuses to look keys up.
type scratch struct {
	flat, packed    vector.Vector
	ranks           []int64
	hashes, entries []uint64
	rows            []uint32
	nulls           []bool
}

// nullsOf returns what Nulls would be in a flat copy of v, which could repeat a long value for every row.
func (s *scratch) nullsOf(v *vector.Vector) []bool {
	if !v.MayHaveNulls() {
		return nil
	} else if v.Dict == nil {
		return v.Nulls
	}
	s.nulls = vector.Gather(s.nulls[:0], v.Dict.Nulls, v.Codes)
	return s.nulls
}

// intsOf returns a flat vector of numbers as integers that are equal where the numbers are.
func (s *scratch) intsOf(v *vector.Vector) []int64 {
	if v.Type.Class() == vector.IntClass {
		return v.Ints
	}
	s.ranks = vector.Resize(s.ranks, len(v.Floats))
	for i, x := range v.Floats {
		s.ranks[i] = vector.FloatRank(x)
	}
	return s.ranks
}

// hash returns the hash of each row, lent until the next call.
func (s *scratch) hash(keys []*vector.Vector) []uint64 {
	s.hashes = vector.Resize(s.hashes, keys[0].Len())
	hashes := s.hashes
	clear(hashes)
	for _, key := range keys {
		switch {
		case key.Dict != nil && key.Dict.Len() < len(hashes):
			s.entries = vector.Resize(s.entries, key.Dict.Len())
			for entry := range s.entries {
				s.entries[entry] = hashOne(key.Dict, entry)
			}
			for i, code := range key.Codes {
				hashes[i] = combine(hashes[i], s.entries[code])
			}
		case isPlainInts(key):
			for i, x := range key.Ints {
				hashes[i] = combine(hashes[i], hashInt(x))
			}
		default:
			for i := range hashes {
				hashes[i] = combine(hashes[i], hashOne(key.At(i)))
			}
		}
	}
	return hashes
}

func isPlainInts(v *vector.Vector) bool {
	return v.Dict == nil && len(v.Nulls) == 0 && v.Type.Class() == vector.IntClass
}

func equal(a *vector.Vector, i int, b *vector.Vector, j int) bool {
	if aNull, bNull := a.IsNull(i), b.IsNull(j); aNull || bNull {
		return aNull == bNull
	}
	return vector.Compare(a, i, b, j) == 0
}

func equalRows(a []*vector.Vector, i int, b []*vector.Vector, j int) bool {
	for k := range a {
		if !equal(a[k], i, b[k], j) {
			return false
		}
	}
	return true
}

// appendUnequal appends each i for which row i of probe differs from row rows[i] of build, which is flat.
func appendUnequal(dst []uint32, probe, build *vector.Vector, rows []uint32) []uint32 {
	switch {
	case isPlainInts(probe) && isPlainInts(build):
		for i, row := range rows {
			if row != none && probe.Ints[i] != build.Ints[row] {
				dst = append(dst, uint32(i))
			}
		}
	case probe.Type.Class() == vector.TextClass && !probe.MayHaveNulls() && !build.MayHaveNulls():
		for i, row := range rows {
			if row != none && string(probe.Bytes(i)) != string(build.Data[build.Offsets[row]:build.Offsets[row+1]]) {
				dst = append(dst, uint32(i))
			}
		}
	default:
		for i, row := range rows {
			if row != none && !equal(probe, i, build, int(row)) {
				dst = append(dst, uint32(i))
			}
		}
	}
	return dst
}
