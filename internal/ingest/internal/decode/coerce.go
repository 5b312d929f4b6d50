package decode

import (
	"math"
	"strconv"

	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/vector"
)

// coerce fills a column from the register that holds its transform's result.
func (d *Decoder) coerce(c computedColumn) {
	src, dst := d.registers.Columns[c.register], d.Columns[c.column]
	widens := src.Type == vector.Int && dst.Type == vector.Long
	for row := range d.Outcomes {
		switch o := &d.Outcomes[row]; {
		case o.deletes && c.use != forKey || src.IsNull(row):
			dst.AppendNull()
		case src.Type == dst.Type || widens:
			dst.AppendRow(src, row)
		default:
			// Going by way of JSON gives a result the very rules that a message's field has.
			d.text = appendJSON(d.text[:0], src, row, dst.Type.Elem())
			if err := jsonpath.AppendAs(dst, d.text); err != nil {
				if dst.AppendNull(); !o.excuses(c.register) {
					d.fail(o, c.use, columnLabel(d.plan.def.Columns[c.column].Name), err)
				}
			}
		}
	}
}

// appendJSON writes a row that is not null as the JSON that means the same to a column of the given scalar type.
func appendJSON(dst []byte, src *vector.Vector, row int, column vector.Type) []byte {
	flat, at := src.At(row)
	switch t := src.Type; {
	case t.IsList():
		dst = append(dst, '[')
		for e := flat.Offsets[at]; e < flat.Offsets[at+1]; e++ {
			if e > flat.Offsets[at] {
				dst = append(dst, ',')
			}
			dst = appendJSON(dst, flat.Elems, int(e), column)
		}
		return append(dst, ']')
	case t == vector.Variant || t == vector.JSON && column != vector.String:
		return append(dst, flat.Bytes(at)...)
	case t == vector.Timestamp && column.IsNumeric():
		return strconv.AppendInt(dst, vector.TimestampToMillis(flat.Ints[at]), 10)
	case t == vector.Decimal:
		return src.Format(dst, row)
	case t.Class() == vector.FloatClass && math.IsNaN(flat.Floats[at]):
		return append(dst, "null"...)
	}
	return src.FormatJSON(dst, row)
}
