package decode

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/vector"
)

var errNullKey = errors.New("it is part of the primary key, and the message has no value for it")

// finish takes a converted column through Pinot's last steps: special floats, null defaults and length limits.
func (d *Decoder) finish(i int) {
	column, v, u := new(d.plan.def.Columns[i]), d.Columns[i], forValue
	if upsert := d.plan.def.Upsert; upsert != nil && upsert.Strategies != nil {
		column.Nullable = true // a null leaves the stored value alone, and the table applies defaults after merging
	}
	if v.Type.Class() == vector.FloatClass {
		normaliseFloats(v)
	}
	if slices.Contains(d.plan.def.Key, i) {
		u = forKey
		for row, null := range v.Nulls {
			if null {
				d.fail(&d.Outcomes[row], u, columnLabel(column.Name), errNullKey)
			}
		}
	}
	if !v.Type.IsList() && column.MaxLength == 0 && (column.Nullable || !v.MayHaveNulls()) {
		return
	}
	out := d.spare
	out.Reset(v.Type)
	for row := range d.Outcomes {
		if err := appendFinished(out, v, row, column); err != nil {
			out.Truncate(row)
			appendMissing(out, column)
			d.fail(&d.Outcomes[row], u, columnLabel(column.Name), err)
		}
	}
	d.Columns[i], d.spare = out, v
}

func appendMissing(out *vector.Vector, column *schema.Column) {
	if column.Nullable {
		out.AppendNull()
	} else {
		out.AppendValue(column.Default)
	}
}

// hasValue reports whether a finished column has a value, and not what stands for none.
func hasValue(v *vector.Vector, row int, column *schema.Column) bool {
	return !v.IsNull(row) && (column.Nullable || v.Value(row).Compare(column.Default) != 0)
}

// checkComparison holds a table with several comparison columns to Pinot's rule that a row gives exactly one.
func (d *Decoder) checkComparison() {
	def := d.plan.def
	if def.Upsert == nil || len(def.Upsert.ComparisonColumns) < 2 {
		return
	}
	for row := range d.Outcomes {
		given := 0
		for _, i := range def.Upsert.ComparisonColumns {
			if hasValue(d.Columns[i], row, &def.Columns[i]) {
				given++
			}
		}
		if o := &d.Outcomes[row]; given != 1 && o.IsRow() && !o.deletes {
			o.Err = fmt.Errorf("exactly one of the comparison columns must have a value, and %d do", given)
		}
	}
}

// normaliseFloats makes NaN null and -0.0 zero.
func normaliseFloats(v *vector.Vector) {
	for row, x := range v.Floats {
		if x == 0 {
			v.Floats[row] = 0
		} else if math.IsNaN(x) {
			v.Floats[row] = 0
			v.SetNull(row)
		}
	}
}

func appendFinished(out, v *vector.Vector, row int, column *schema.Column) error {
	switch {
	case v.IsNull(row):
		appendMissing(out, column)
	case v.Type.IsList():
		return appendFinishedList(out, v, row, column)
	default:
		return appendLimited(out, v, row, column)
	}
	return nil
}

func appendFinishedList(out, v *vector.Vector, row int, column *schema.Column) error {
	start := out.Elems.Len()
	for e := int(v.Offsets[row]); e < int(v.Offsets[row+1]); e++ {
		if v.Elems.Type.Class() != vector.FloatClass {
			if err := appendLimited(out.Elems, v.Elems, e, column); err != nil {
				return err
			}
		} else if x := v.Elems.Floats[e]; !math.IsNaN(x) {
			out.Elems.AppendFloat(x + 0) // -0.0 + 0 is 0.0
		}
	}
	if out.Elems.Len() == start && !column.Nullable {
		out.AppendValue(column.Default)
	} else {
		out.EndList()
	}
	return nil
}

// appendLimited copies one scalar, applying the column's maxLength.
func appendLimited(out, v *vector.Vector, row int, column *schema.Column) error {
	if column.MaxLength == 0 || column.Overflow == schema.OverflowKeep || v.Type != vector.String && v.Type != vector.JSON && v.Type != vector.Bytes {
		out.AppendRow(v, row)
		return nil
	}
	text := v.Text(row)
	switch end := fittingPrefix(text, column.MaxLength, v.Type); {
	case end == len(text):
		out.AppendText(text)
	case column.Overflow == schema.OverflowReject:
		return fmt.Errorf("%s is longer than the column's maxLength of %d", vector.Excerpt(text), column.MaxLength)
	case column.Overflow == schema.OverflowDefault && column.Type.IsList():
		out.AppendValue(column.Default.Elems[0])
	case column.Overflow == schema.OverflowDefault:
		out.AppendValue(column.Default)
	case v.Type == vector.JSON:
		return out.AppendParsed(text[:end]) // what is no longer JSON becomes a JSON string
	default:
		out.AppendText(text[:end])
	}
	return nil
}

// fittingPrefix returns how many bytes of text are within a length: in bytes for BYTES, else in characters.
func fittingPrefix(text string, length int, t vector.Type) int {
	if t == vector.Bytes || len(text) <= length {
		return min(len(text), length)
	}
	for at := range text {
		if length == 0 {
			return at
		}
		length--
	}
	return len(text)
}
