package function

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/vector"
)

// Cast returns the form that converts one type to another, if SQL's CAST can.
func Cast(from, to vector.Type) (Form, bool) {
	form := Form{Params: []Param{param("x", from)}, Result: to}
	if to.IsList() && from != vector.Variant && from != vector.JSON {
		elem, ok := Cast(from.Elem(), to.Elem())
		form.Prepare = func([]vector.Value) (Kernel, error) { return castElements(elem), nil }
		return form, ok
	}
	form.Run = castKernel(from, to)
	return form, form.Run != nil
}

// NullOnFault returns a cast that gives null for a value that does not convert. Passing a limit is still an error.
func NullOnFault(cast Form) Form {
	lenient := cast
	lenient.Run, lenient.Prepare = nil, func([]vector.Value) (Kernel, error) {
		kernel, err := cast.NewKernel(make([]Argument, len(cast.Params)))
		return func(f *Frame) {
			ofArguments := len(f.Faults)
			kernel(f)
			kept := slices.DeleteFunc(f.Faults[ofArguments:], func(fault Fault) bool { return !errors.Is(fault.Err, ErrTooLarge) })
			f.Faults = f.Faults[:ofArguments+len(kept)]
		}, err
	}
	return lenient
}

func castKernel(from, to vector.Type) Kernel {
	switch {
	case from == vector.Null:
		return perRow((*Frame).putNull)
	case Holds(to, from), from == vector.UUID && to == vector.Bytes:
		return copyFirst
	case from == vector.Variant:
		return perRow(func(f *Frame) error { return jsonpath.AppendAs(f.Out, f.bytes(0)) })
	case from == vector.JSON:
		return perRow(castJSON)
	case to == vector.Variant, to == vector.JSON && from != vector.String:
		return perRow(putFirstAsJSON)
	case from == vector.String:
		return perRow(func(f *Frame) error { return f.Out.AppendParsed(f.text(0)) })
	case to == vector.String:
		return perRow(func(f *Frame) error {
			v, i := f.at(0)
			return f.putData(v.Format(f.Out.Data, i))
		})
	case from == vector.Bytes && to == vector.UUID:
		return perRow(bytesToUUID)
	case from > vector.Decimal || to > vector.Decimal || to == vector.Null:
		return nil
	}
	return numberCast(from, to)
}

func copyFirst(f *Frame) { f.Out.AppendAll(f.Args[0].Vector) }

func castJSON(f *Frame) error {
	if err := jsonpath.Validate(f.bytes(0)); err != nil {
		return err
	}
	f.scratch = jsonpath.Compact(f.scratch[:0], f.bytes(0))
	return jsonpath.AppendAs(f.Out, f.scratch)
}

var errNotUUID = errors.New("a UUID has 16 bytes")

func bytesToUUID(f *Frame) error {
	if len(f.bytes(0)) != 16 {
		return errNotUUID
	}
	return f.putArg(0)
}

// castElements converts each element of a list, or makes a list of one from a scalar.
func castElements(elem Form) Kernel {
	source := vector.New(elem.Params[0].Type)
	inner := &Frame{Args: []Operand{Column(source)}, Out: vector.New(elem.Result)}
	return perRow(func(f *Frame) error {
		source.Reset(source.Type)
		if v, i := f.at(0); v.Type.IsList() {
			source.AppendRange(v.Elems, int(v.Offsets[i]), int(v.Offsets[i+1]))
		} else {
			source.AppendRow(v, i)
		}
		inner.Rows, inner.Faults = source.Len(), inner.Faults[:0]
		inner.Out.Reset(elem.Result)
		if elem.Run(inner); len(inner.Faults) > 0 {
			return inner.Faults[0].Err
		}
		for e := range inner.Rows {
			if !inner.Out.IsNull(e) {
				f.Out.Elems.AppendRow(inner.Out, e)
			}
		}
		f.Out.EndList()
		return nil
	})
}

// ReadMoment returns the form that reads text or a message field for a Moment parameter.
// A whole number is kept as it is, since the function may count in another unit than milliseconds.
func ReadMoment(from vector.Type) Form { return rowForm(vector.Long, parseMoment, param("x", from)) }

func parseMoment(f *Frame) error {
	text := f.text(0)
	if f.Args[0].Type == vector.Variant {
		if !jsonpath.IsString(f.bytes(0)) {
			return jsonpath.AppendAs(f.Out, f.bytes(0))
		}
		f.scratch = jsonpath.Unquote(f.scratch[:0], f.bytes(0))
		text = string(f.scratch)
	}
	if x, err := strconv.ParseInt(text, 10, 64); err == nil {
		return f.putInt(x)
	}
	timestamp, err := vector.Parse(vector.Timestamp, text)
	return f.tryInt(vector.TimestampToMillis(timestamp.Int), err)
}

// TextToInteger returns the form of a written CAST from STRING to INT or LONG. As in Pinot it also takes a fraction,
// which it cuts, and for a LONG a time, which it gives as milliseconds. A conversion that nobody wrote refuses both.
func TextToInteger(to vector.Type) Form {
	return rowForm(to, func(f *Frame) error {
		refusal := f.Out.AppendParsed(f.text(0))
		if refusal == nil {
			return nil
		}
		if number, err := vector.ParseDecimal(nil, strings.TrimSpace(f.text(0))); err == nil {
			if x, fits := truncateDecimal(number, 0, to); fits {
				return f.putInt(x)
			}
		} else if time, err := vector.Parse(vector.Timestamp, f.text(0)); err == nil && to == vector.Long {
			return f.putInt(vector.TimestampToMillis(time.Int))
		}
		return refusal
	}, text("x"))
}
