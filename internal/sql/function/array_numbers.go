package function

import (
	"errors"
	"fmt"
	"math"

	"github.com/shopspring/decimal"

	"github.com/gamay-db/gamay/internal/vector"
)

var (
	longsParam   = param("array", vector.ListOf(vector.Long))
	doublesParam = param("array", vector.ListOf(vector.Double))
)

var _ = declare(Arrays,
	&Scalar{
		Name: "arraySum", Aliases: []string{"arraySumInt", "arraySumLong"},
		Doc: "The sum of the elements, or 0. Integers give a LONG, and overflow is an error.", Example: Example{"arraySum(ARRAY[1, 2])", "3"},
		Forms: []Form{{Params: []Param{anything("array")}, Refine: refineArraySum}},
	},
	&Scalar{
		Name: "arrayAverage", Doc: "The mean of the elements, or NULL if there are none.", Example: Example{"arrayAverage(ARRAY[1, 2])", "1.5"},
		Forms: []Form{rowForm(vector.Double, func(f *Frame) error {
			if xs := f.doubles(0); len(xs) > 0 {
				return f.putFloat(sumOf(xs) / float64(len(xs)))
			}
			return f.putNull()
		}, doublesParam)},
	},
	&Scalar{
		Name: "generateArray", Aliases: []string{"generateSeries", "generateIntArray", "generateLongArray"},
		Doc:     "The integers from `first` up to and including `last`, or down with a negative `step`. UNNEST makes rows of them.",
		Example: Example{"generateArray(1, 7, 3)", "[1,4,7]"},
		Forms:   []Form{rowForm(longsParam.Type, generateArray, long("first"), long("last"), long("step").orInt(1))},
	},
	vectorFunction("innerProduct", "The sum of the products of two arrays' elements. Arrays of different lengths are an error.", "11.0", innerProduct).also("dotProduct"),
	vectorFunction("cosineDistance", "1 less the cosine of the angle between two vectors; NaN if one is all zeros.", "0.01613008990009257",
		func(a, b []float64) float64 {
			return 1 - innerProduct(a, b)/(math.Sqrt(innerProduct(a, a))*math.Sqrt(innerProduct(b, b)))
		}),
	vectorFunction("l1Distance", "The sum of the elements' absolute differences.", "4.0",
		func(a, b []float64) float64 { return sumOfDifferences(a, b, math.Abs) }),
	vectorFunction("l2Distance", "The straight distance between two vectors.", "2.8284271247461903",
		func(a, b []float64) float64 {
			return math.Sqrt(sumOfDifferences(a, b, func(d float64) float64 { return d * d }))
		}),
)

func refineArraySum(form *Form, args []Argument) error {
	switch t := args[0].Type; {
	case t == vector.Variant || t == vector.JSON || t == vector.ListOf(vector.Decimal):
		*form = rowForm(vector.Decimal, sumDecimalElements, param("array", vector.ListOf(vector.Decimal)))
	case t != vector.Null && !t.IsList():
		return fmt.Errorf("%s is not an array", t)
	case t.Elem().Class() == vector.IntClass:
		*form = rowForm(vector.Long, sumIntElements, longsParam)
	default:
		*form = rowForm(vector.Double, func(f *Frame) error { return f.putFloat(sumOf(f.doubles(0))) }, doublesParam)
	}
	return nil
}

// sumIntElements counts how often the sum wraps around, so that only the total has to fit.
func sumIntElements(f *Frame) error {
	elems, from, to := f.elements(0)
	var sum, wraps int64
	for _, x := range elems.Ints[from:to] {
		var fits bool
		if sum, fits = addChecked(sum, x); !fits {
			wraps += x>>63 | 1
		}
	}
	return f.putChecked(sum, wraps == 0)
}

func sumDecimalElements(f *Frame) error {
	elems, from, to := f.elements(0)
	sum := decimal.Zero
	for e := from; e < to; e++ {
		sum = sum.Add(vector.DecodeDecimal(elems.Bytes(e)))
	}
	return f.putDecimal(sum)
}

func (f *Frame) doubles(arg int) []float64 {
	elems, from, to := f.elements(arg)
	return elems.Floats[from:to]
}

func sumOf(xs []float64) (sum float64) {
	for _, x := range xs {
		sum += x
	}
	return sum
}

var errZeroStep = errors.New("the step is zero")

func generateArray(f *Frame) error {
	first, last, step := f.int(0), f.int(1), f.int(2)
	if step == 0 {
		return errZeroStep
	}
	if first == last || first < last == (step > 0) {
		steps := uint64(max(first, last)-min(first, last)) / uint64(max(step, -step))
		if steps >= longestText/8 {
			return errTextTooLong
		} else if err := f.fit(8 * int(steps)); err != nil {
			return err
		}
		for i := range int64(steps) + 1 {
			f.Out.Elems.AppendInt(first + i*step)
		}
	}
	f.Out.EndList()
	return nil
}

func vectorFunction(name, doc, want string, measure func(a, b []float64) float64) *Scalar {
	compute := func(f *Frame) error {
		a, b := f.doubles(0), f.doubles(1)
		if len(a) != len(b) {
			return fmt.Errorf("the arrays have %d and %d elements", len(a), len(b))
		}
		return f.putFloat(measure(a, b))
	}
	return &Scalar{
		Name: name, Doc: doc, Example: Example{name + "(ARRAY[1, 2], ARRAY[3, 4])", want},
		Forms: []Form{rowForm(vector.Double, compute, param("a", doublesParam.Type), param("b", doublesParam.Type))},
	}
}

func innerProduct(a, b []float64) (sum float64) {
	for i, x := range a {
		sum += float64(x * b[i]) // the conversion keeps processors from fusing the two, so that all round alike
	}
	return sum
}

func sumOfDifferences(a, b []float64, weigh func(float64) float64) (sum float64) {
	for i, x := range a {
		sum += weigh(x - b[i])
	}
	return sum
}
