package function

import (
	"github.com/gamay-db/gamay/internal/vector"
)

// A Kernel gives a frame's Out one row for each of its Rows.
type Kernel func(*Frame)

// A Fault is a row that could not be computed.
type Fault struct {
	Row int
	Err error
}

// An Operand is a flat argument. Row i is at i&Mask, so a constant is one value with a Mask of 0.
type Operand struct {
	*vector.Vector
	Mask int
}

// Column returns a flat vector as an operand.
func Column(v *vector.Vector) Operand { return Operand{v, -1} }

// IsConstant reports whether the operand has one value for all rows.
func (o Operand) IsConstant() bool { return o.Mask == 0 }

// A Frame is one batch on its way through a kernel. Unless it has one row, some argument that is no setting varies.
type Frame struct {
	Rows   int
	Args   []Operand
	Nulls  []bool         // the rows that a null argument makes null; may be empty
	Skip   []bool         // the rows whose result nobody will read, and which must not fault; may be empty
	Out    *vector.Vector // flat and empty at the start
	Faults []Fault
	Room   *Room // of Out; may be nil

	row     int    // where perRow is
	bulk    int    // of the rows before it
	scratch []byte // for a row function's own use
}

// Ints makes Out's integers ready to be filled in, with the frame's nulls.
func (f *Frame) Ints() []int64 {
	f.Out.Ints, f.Out.Nulls = vector.Resize(f.Out.Ints, f.Rows), append(f.Out.Nulls[:0], f.Nulls...)
	return f.Out.Ints
}

// floats is Ints for the float class.
func (f *Frame) floats() []float64 {
	f.Out.Floats, f.Out.Nulls = vector.Resize(f.Out.Floats, f.Rows), append(f.Out.Nulls[:0], f.Nulls...)
	return f.Out.Floats
}

func (f *Frame) wanted(i int) bool {
	return (len(f.Nulls) == 0 || !f.Nulls[i]) && (len(f.Skip) == 0 || !f.Skip[i])
}

// fail records a fault on a row that Out already has, unless the row is null or skipped.
func (f *Frame) fail(i int, err error) {
	if f.wanted(i) {
		f.Out.SetNull(i)
		f.Faults = append(f.Faults, Fault{i, err})
	}
}

// perRow makes a kernel of a function that reads its arguments with the methods below and appends one value to Out.
// After an error, whatever it has written is dropped.
func perRow(compute func(*Frame) error) Kernel {
	return func(f *Frame) {
		isBulky := f.Out.Type.Class() >= vector.TextClass
		f.bulk = 0
		for i := range f.Rows {
			if !f.wanted(i) {
				f.Out.AppendNull()
				continue
			}
			f.row = i
			err := ErrBatchTooLarge
			if f.bulk <= MostBatchText {
				err = compute(f)
			}
			if err == nil && isBulky {
				size := Bulk(f.Out, i, i+1)
				if err = f.fit(size); err == nil {
					f.bulk += size
				}
			}
			if err != nil {
				f.Out.Truncate(i)
				f.Out.AppendNull()
				f.fail(i, err)
			}
		}
	}
}

// at returns where the current row of an argument is.
func (f *Frame) at(arg int) (*vector.Vector, int) {
	return f.Args[arg].Vector, f.row & f.Args[arg].Mask
}

func (f *Frame) isNull(arg int) bool   { return f.Args[arg].IsNull(f.row & f.Args[arg].Mask) }
func (f *Frame) int(arg int) int64     { return f.Args[arg].Ints[f.row&f.Args[arg].Mask] }
func (f *Frame) float(arg int) float64 { return f.Args[arg].Floats[f.row&f.Args[arg].Mask] }
func (f *Frame) bytes(arg int) []byte  { return f.Args[arg].Bytes(f.row & f.Args[arg].Mask) }
func (f *Frame) text(arg int) string   { return f.Args[arg].Text(f.row & f.Args[arg].Mask) }

// The put methods end a row. They return nil so that a row function can return them.

func (f *Frame) putInt(x int64) error     { f.Out.AppendInt(x); return nil }
func (f *Frame) putBool(x bool) error     { f.Out.AppendInt(Bit(x)); return nil }
func (f *Frame) putFloat(x float64) error { f.Out.AppendFloat(x); return nil }
func (f *Frame) putText(x string) error   { f.Out.AppendText(x); return nil }
func (f *Frame) putBytes(x []byte) error  { f.Out.AppendBytes(x); return nil }
func (f *Frame) putNull() error           { f.Out.AppendNull(); return nil }
func (f *Frame) putArg(arg int) error     { f.Out.AppendRow(f.at(arg)); return nil }

// putData ends a row with what an append-style function made of Out.Data.
func (f *Frame) putData(data []byte) error {
	f.Out.Data = data
	f.Out.EndText()
	return nil
}

// tryData is putData for an append-style function that can fail.
func (f *Frame) tryData(data []byte, err error) error {
	if err != nil {
		return err
	}
	return f.putData(data)
}

// tryInt is putInt for a function that can fail.
func (f *Frame) tryInt(x int64, err error) error {
	if err != nil {
		return err
	}
	return f.putInt(x)
}

// putChecked is putInt for the result of checked arithmetic.
func (f *Frame) putChecked(x int64, fits bool) error {
	if !fits {
		return errOverflow
	}
	return f.putInt(x)
}

// Bit returns 1 for true and 0 for false. It compiles to no branch.
func Bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}
