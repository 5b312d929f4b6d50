package column

import (
	"bytes"
	"math"
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/gamay-db/gamay/internal/simd"
	"github.com/gamay-db/gamay/internal/vector"
)

// After sampleRows rows with hardly a repeat, a column is taken to be unique and hashing the rest is spared.
const (
	sampleRows     = 2048
	sampleDistinct = sampleRows * 99 / 100
)

// buildDictionary returns the distinct values of a text vector and each row's place among them,
// unless there are more than most.
func buildDictionary(v *vector.Vector, most int) (dict *vector.Vector, codes []uint16, ok bool) {
	most = min(most, math.MaxUint16)
	if most == 0 {
		return nil, nil, false
	}
	dict, codes = vector.New(v.Type), make([]uint16, v.Len())
	slots := make([]uint16, 2<<bits.Len(uint(most))) // code + 1, or 0 for a free slot
	wrap := uint64(len(slots) - 1)
	var nullSlot uint16
	for i := range codes {
		slot := &nullSlot
		if !v.IsNull(i) {
			value := v.Bytes(i)
			at := xxh3.Hash(value) & wrap
			for slots[at] != 0 && !bytes.Equal(dict.Bytes(int(slots[at]-1)), value) {
				at = (at + 1) & wrap
			}
			slot = &slots[at]
		}
		if *slot == 0 {
			if dict.Len() == most || i <= sampleRows && dict.Len() == sampleDistinct {
				return nil, nil, false
			}
			dict.AppendRow(v, i)
			*slot = uint16(dict.Len())
		}
		codes[i] = *slot - 1
	}
	return dict, codes, true
}

func encodeDictionary(dst []byte, h header, dict *vector.Vector, codes []uint16) []byte {
	if dict.Len() == 1 {
		return encodeConstant(dst, h, dict)
	}
	h.encoding, h.width = dictionaryEncoding, int(simd.WidthFor(uint64(dict.Len()-1)))
	w := beginChunk(dst, h)
	w.buffer(appendPacked(w.out, codes, 0, uint(h.width)))
	w.buffer(Encode(w.out, dict, Quick))
	return w.out
}
