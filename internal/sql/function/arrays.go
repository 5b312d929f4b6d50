package function

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

var _ = declare(Arrays,
	&Scalar{
		Name:    sql.OpArray,
		Doc:     "`ARRAY[x, ...]`. As in a multi-value column, NULL elements are left out.",
		Example: Example{"ARRAY[1, 2.5]", "[1.0,2.5]"},
		Forms: []Form{
			{Params: []Param{anything("x")}, Variadic: true, SeesNulls: true, Run: perRow(buildArray), Refine: refineArray},
			rowForm(vector.ListOf(vector.String), buildArray),
		},
	},
	&Scalar{
		Name: "arrayLength", Aliases: []string{"cardinality", "jsonArrayLength"},
		Doc:     "The number of elements of a multi-value column or a JSON array.",
		Example: Example{"arrayLength(split('a,b', ','))", "2"},
		Forms: []Form{{Params: []Param{anything("array")}, Result: vector.Int, Run: perRow(arrayLength),
			Refine: func(_ *Form, args []Argument) error {
				if t := args[0].Type; !t.IsList() && t != vector.Variant && t != vector.JSON && t != vector.Null {
					return fmt.Errorf("%s is not an array", t)
				}
				return nil
			}}},
	},
)

var errNestedArray = errors.New("an array cannot hold arrays")

func refineArray(form *Form, args []Argument) error {
	t, err := CommonType(args)
	switch {
	case t.IsList():
		return errNestedArray
	case t == vector.Null || t == vector.Variant:
		t = vector.String
	}
	form.Result = vector.ListOf(t)
	form.convertAllTo(t)
	return err
}

func buildArray(f *Frame) error {
	start := len(f.Out.Elems.Data)
	for arg := range f.Args {
		if !f.isNull(arg) {
			f.Out.Elems.AppendRow(f.at(arg))
		}
		if err := f.fit(len(f.Out.Elems.Data) - start); err != nil {
			return err
		}
	}
	f.Out.EndList()
	return nil
}

func arrayLength(f *Frame) error {
	v, i := f.at(0)
	if v.Type.IsList() {
		return f.putInt(int64(v.Offsets[i+1] - v.Offsets[i]))
	}
	raw := bytes.TrimSpace(v.Bytes(i))
	if !jsonpath.IsArray(raw) || v.Type == vector.JSON && jsonpath.Validate(raw) != nil {
		return fmt.Errorf("%s is not an array", jsonpath.Excerpt(raw))
	}
	count := int64(0)
	for range jsonpath.Members(raw) {
		count++
	}
	return f.putInt(count)
}
