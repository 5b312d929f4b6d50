package function

import (
	"bytes"

	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/vector"
)

// CompareVariants orders two message fields, giving -1, 0 or 1: as numbers if both are numbers, else as text.
var CompareVariants = &Scalar{
	Name:  "compareVariants",
	Forms: []Form{rowForm(vector.Int, compareVariants, param("a", vector.Variant), param("b", vector.Variant))},
}

func compareVariants(f *Frame) error {
	numbers := jsonpath.IsNumber(f.bytes(0)) && jsonpath.IsNumber(f.bytes(1))
	var ends [2]int
	f.scratch = f.scratch[:0]
	for arg := range ends {
		if numbers {
			var err error
			if f.scratch, err = vector.ParseDecimal(f.scratch, f.text(arg)); err != nil {
				return err
			}
		} else {
			f.scratch = appendRawText(f.scratch, f.bytes(arg))
		}
		ends[arg] = len(f.scratch)
	}
	return f.putInt(int64(bytes.Compare(f.scratch[:ends[0]], f.scratch[ends[0]:])))
}

// appendRawText appends a JSON string's text, or any other value's compact JSON.
func appendRawText(dst, raw []byte) []byte {
	if jsonpath.IsString(raw) {
		return jsonpath.Unquote(dst, raw)
	}
	return jsonpath.Compact(dst, raw)
}
