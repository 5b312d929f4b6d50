package group

import (
	"math"
	"unsafe"

	"github.com/gamay-db/gamay/internal/simd"
	"github.com/gamay-db/gamay/internal/vector"
)

// Values numbers the distinct values of one column.
type Values struct {
	typ   vector.Type
	ints  intTable  // integers, and floats by their ranks
	text  textTable // text, and lists by their encodings
	lists listTable

	dict    *vector.Vector // the dictionary that entries is for
	entries []uint32       // the number of each entry plus 1, or 0 until a row uses it

	keys          []int64
	ids, newCodes []uint32
	newEntries    vector.Vector
	newIDs        []uint32
}

// NewValues returns an empty table for values of type t.
func NewValues(t vector.Type) *Values {
	if t.IsList() {
		return &Values{typ: t, text: textTable{keys: vector.New(vector.Bytes)}, lists: listTable{keys: vector.New(t)}}
	}
	return &Values{typ: t, text: textTable{keys: vector.New(t)}}
}

// Len returns how many numbers were given out.
func (t *Values) Len() int {
	if t.typ.Class() >= vector.TextClass {
		return t.text.keys.Len()
	}
	return len(t.ints.keys)
}

// Size returns the bytes that the table holds.
func (t *Values) Size() int {
	size := t.ints.size() + t.text.size() + 4*cap(t.entries)
	if t.typ.IsList() {
		size += t.lists.keys.Size()
	}
	return size
}

// Number writes the number of each row of v to ids, which has v's length.
func (t *Values) Number(v *vector.Vector, ids []uint32) {
	switch class := t.typ.Class(); {
	case v.Dict != nil:
		t.numberCoded(v, ids)
	case class == vector.TextClass:
		t.text.number(v, ids)
	case class == vector.ListClass:
		t.lists.number(&t.text, v, ids)
	case class == vector.IntClass && len(v.Nulls) == 0:
		t.ints.number(v.Ints, ids)
	default:
		t.numberPresent(v, ids)
	}
}

// numberCoded numbers only entries that rows use: an unused one must not become a group.
func (t *Values) numberCoded(v *vector.Vector, ids []uint32) {
	if t.dict != v.Dict {
		t.dict, t.entries = v.Dict, vector.Resize(t.entries, v.Dict.Len())
		clear(t.entries)
	}
	entries, ids, newCodes := t.entries, ids[:len(v.Codes)], t.newCodes[:0]
	if t.lookInEntries(v.Codes, ids) {
		return
	}
	for _, code := range v.Codes {
		if entries[code] == 0 {
			entries[code], newCodes = math.MaxUint32, append(newCodes, code)
		}
	}
	t.newCodes = newCodes
	t.newIDs = vector.Resize(t.newIDs, len(newCodes))
	t.Number(v.Dict.Take(newCodes, &t.newEntries), t.newIDs)
	for i, code := range newCodes {
		entries[code] = t.newIDs[i] + 1
	}
	t.lookInEntries(v.Codes, ids)
}

// lookInEntries reports whether every code has a number.
func (t *Values) lookInEntries(codes, ids []uint32) bool {
	entries := t.entries
	if small := [32]uint8{}; len(entries) <= len(small) && t.Len() <= math.MaxInt8 {
		for code, entry := range entries {
			small[code] = uint8(entry - 1)
		}
		return simd.Translate(ids, codes, &small) <= math.MaxInt8
	}
	var all uint32
	for ; len(codes) >= 4 && len(ids) >= 4; codes, ids = codes[4:], ids[4:] {
		a, b, c, d := entries[codes[0]]-1, entries[codes[1]]-1, entries[codes[2]]-1, entries[codes[3]]-1
		ids[0], ids[1], ids[2], ids[3] = a, b, c, d
		all |= a | b | c | d
	}
	for i, code := range codes {
		ids[i] = entries[code] - 1
		all |= ids[i]
	}
	return all>>31 == 0
}

// reset empties the table. With fresh set, it leaves alone the memory that Vector has shared.
func (t *Values) reset(fresh bool) {
	t.dict = nil
	t.ints.reset()
	t.text.reset()
	if t.typ.IsList() {
		t.lists.keys = vector.New(t.typ)
	}
	if fresh {
		t.ints.keys, t.text.keys = make([]int64, 0, cap(t.ints.keys)), vector.New(t.text.keys.Type)
	} else {
		t.text.keys.Reset(t.text.keys.Type)
	}
}

// numberPresent handles floats, and integers with nulls among them.
func (t *Values) numberPresent(v *vector.Vector, ids []uint32) {
	if len(v.Floats) > 0 && len(v.Nulls) == 0 && ordinary(v.Floats) {
		t.ints.number(bitsOf(v.Floats), ids)
		return
	}
	keys := vector.Resize(t.keys, len(ids))
	copy(keys, v.Ints)
	for i, x := range v.Floats {
		keys[i] = vector.FloatRank(x)
	}
	if t.keys = keys; len(v.Nulls) == 0 {
		t.ints.number(keys, ids)
		return
	}
	present := 0
	for i, null := range v.Nulls {
		if keys[present] = keys[i]; !null {
			present++
		}
	}
	t.ids = vector.Resize(t.ids, present)
	t.ints.number(keys[:present], t.ids)
	next := t.ids
	for i, null := range v.Nulls {
		if null {
			ids[i] = t.ints.reserve()
		} else {
			ids[i], next = next[0], next[1:]
		}
	}
}

func bitsOf(floats []float64) []int64 {
	return unsafe.Slice((*int64)(unsafe.Pointer(unsafe.SliceData(floats))), len(floats)) //nolint:gosec // both have 8 bytes
}

// ordinary reports whether no float has a sign or is NaN. Their bits are then their ranks.
func ordinary(floats []float64) bool {
	least, most := simd.MinMax(bitsOf(floats))
	return least >= 0 && most <= int64(math.Float64bits(math.Inf(1)))
}

// Vector returns the values by number. It shares the table's memory, which must take no more rows.
func (t *Values) Vector() *vector.Vector {
	v := &vector.Vector{Type: t.typ}
	switch t.typ.Class() {
	case vector.TextClass:
		return t.text.keys
	case vector.ListClass:
		return t.lists.keys
	case vector.FloatClass:
		for _, key := range t.ints.keys {
			v.Floats = append(v.Floats, vector.FloatOfRank(key))
		}
	default:
		v.Ints = t.ints.keys
	}
	if t.ints.reserved > 0 {
		v.SetNull(t.ints.reserved - 1)
	}
	return v
}
