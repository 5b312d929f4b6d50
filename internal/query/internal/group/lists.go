package group

import (
	"encoding/binary"

	"github.com/gamay-db/gamay/internal/vector"
)

// A listTable numbers whole lists, by numbering byte strings that are equal where the lists are.
type listTable struct {
	keys    *vector.Vector // by number
	encoded vector.Vector
}

// number writes the number of each row of a flat vector to ids.
func (t *listTable) number(text *textTable, v *vector.Vector, ids []uint32) {
	t.encoded.Reset(vector.Bytes)
	for i := range ids {
		if v.IsNull(i) {
			t.encoded.AppendNull()
		} else {
			t.encoded.Data = appendList(t.encoded.Data, v, i)
			t.encoded.EndText()
		}
	}
	text.number(&t.encoded, ids)
	for i, id := range ids {
		if int(id) == t.keys.Len() {
			t.keys.AppendRow(v, i)
		}
	}
}

func appendList(dst []byte, v *vector.Vector, row int) []byte {
	for e := int(v.Offsets[row]); e < int(v.Offsets[row+1]); e++ {
		switch v.Elems.Type.Class() {
		case vector.IntClass:
			dst = binary.AppendVarint(dst, v.Elems.Ints[e])
		case vector.FloatClass:
			dst = binary.LittleEndian.AppendUint64(dst, uint64(vector.FloatRank(v.Elems.Floats[e])))
		default:
			text := v.Elems.Bytes(e)
			dst = append(binary.AppendUvarint(dst, uint64(len(text))), text...)
		}
	}
	return dst
}
