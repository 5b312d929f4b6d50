package vector_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/shopspring/decimal"

	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/vector/vectortest"
)

func TestFlatSizeIsThatOfACopy(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for _, typ := range vectortest.Types {
		coded := vectortest.Coded(r, vectortest.Random(r, typ, 200))
		// A copy may have no flags for nulls, and a list's estimate counts one more offset for each row.
		if got, want := coded.FlatSize(), coded.Clone().Size(); got < want || got > want+5*coded.Len() {
			t.Errorf("%s: got %d, want %d", typ, got, want)
		}
	}
}

func TestBulkAppendsAgreeWithSingleValues(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 30 {
		for _, typ := range vectortest.Types {
			got, want := vector.New(typ), vector.New(typ)
			for range 6 {
				src := vectortest.Random(r, typ, 25).Slice(5, 25)
				if r.IntN(2) == 0 {
					src = vectortest.Coded(r, src)
				}
				view, before := got.Slice(0, got.Len()), vectortest.Texts(got)
				rows := []uint32{7, 3, 3, 19}
				switch r.IntN(3) {
				case 0:
					got.AppendRows(src, rows)
				case 1:
					got.AppendAll(src.Take(rows, new(vector.Vector)))
				default:
					got.AppendRange(src, 4, 7)
					rows = []uint32{4, 5, 6}
				}
				if !slices.Equal(vectortest.Texts(view), before) {
					t.Fatalf("%s: an append changed an earlier view", typ)
				}
				got.Truncate(got.Len() - 1)
				for _, row := range rows[:len(rows)-1] {
					want.AppendValue(src.Value(int(row)))
				}
			}
			if !slices.Equal(vectortest.Texts(got), vectortest.Texts(want)) {
				t.Fatalf("%s: got %v, want %v", typ, vectortest.Texts(got), vectortest.Texts(want))
			}
		}
	}
}

func TestStoredDecimalsSortAndPrintAsTheirNumbers(t *testing.T) {
	r, v := rand.New(rand.NewPCG(2, 2)), vector.New(vector.Decimal)
	var numbers []decimal.Decimal
	for i := range 300 {
		text := fmt.Sprintf("%s%d.%s%de%d", vectortest.Pick(r, "", "-"), vectortest.Pick(r, 0, 1, 10, 12, r.Int()),
			vectortest.Pick(r, "", "00"), vectortest.Pick(r, 0, 1, 10, r.Int()), vectortest.Pick(r, 0, 0, -1, 1, -300, 300))
		number := decimal.RequireFromString(text)
		if err := v.AppendParsed(text); err != nil {
			t.Fatal(err)
		}
		again, err := vector.EncodeDecimal(nil, number)
		if err != nil || string(again) != v.Text(i) || !vector.DecodeDecimal(again).Equal(number) || v.Value(i).String() != number.String() {
			t.Fatalf("%s became %s (%v)", text, v.Value(i), err)
		}
		numbers = append(numbers, number)
		for j, other := range numbers {
			if vector.Compare(v, i, v, j) != number.Cmp(other) {
				t.Fatalf("%s and %s are out of order", number, other)
			}
		}
	}
}

func TestTextForms(t *testing.T) {
	for _, c := range []struct {
		typ        vector.Type
		text, want string // want is a JSON cell, or "!" and part of an error
	}{
		{vector.Bool, "TRUE", "true"},
		{vector.Bool, "perhaps", `!cannot read "perhaps" as BOOLEAN`},
		{vector.Int, " -2147483648 ", "-2147483648"},
		{vector.Int, "2147483648", "!out of range"},
		{vector.Long, "1.5", "!not a whole number"},
		{vector.Long, "9223372036854775808", "!out of range"},
		{vector.Float, "5.1", "5.1"},
		{vector.Float, "1e39", "!out of range"},
		{vector.Double, "5", "5.0"},
		{vector.Double, "1700000000000", "1.7E12"},
		{vector.Double, "0.0001", "1.0E-4"},
		{vector.Double, "-Infinity", `"-Infinity"`},
		{vector.Decimal, "19.90", `"19.9"`},
		{vector.Decimal, "1e999999", "!131072 digits"},
		{vector.Decimal, ".", "!not a decimal"},
		{vector.Timestamp, "-1", `"1969-12-31 23:59:59.999"`},
		{vector.Timestamp, "2024-03-09T08:05:00.000123+01:00", `"2024-03-09 07:05:00.000123"`},
		{vector.Timestamp, "2024-03-09", `"2024-03-09 00:00:00.0"`},
		{vector.Timestamp, "09/03/2024", "!ISO 8601"},
		{vector.Timestamp, "9223372036854775807", "!out of range"},
		{vector.String, "a\"\\\n\x01é", `"a\"\\\n\u0001é"`},
		{vector.JSON, `{ "a": 1 }`, `"{\"a\":1}"`},
		{vector.JSON, `{oops`, `"\"{oops\""`},
		{vector.Bytes, "DEAD", `"dead"`},
		{vector.Bytes, "abc", "!hex"},
		{vector.UUID, "B68A35A7-17AD-35B3-AF2A-AE46EDB4545A", `"b68a35a7-17ad-35b3-af2a-ae46edb4545a"`},
	} {
		v := vector.New(c.typ)
		err := v.AppendParsed(c.text)
		if cause, fails := strings.CutPrefix(c.want, "!"); fails {
			if err == nil || !strings.Contains(err.Error(), cause) || v.Len() != 0 || len(v.Data) != 0 {
				t.Errorf("%s %q: got %v, want an error with %q and no row", c.typ, c.text, err, cause)
			}
		} else if err != nil || string(v.FormatJSON(nil, 0)) != c.want {
			t.Errorf("%s %q: got %v, %v; want %s", c.typ, c.text, vectortest.Texts(v), err, c.want)
		}
	}
}

func TestNaNIsTheGreatestFloat(t *testing.T) {
	nan := math.NaN()
	if vector.CompareFloats(nan, math.Inf(1)) != 1 || vector.CompareFloats(nan, nan) != 0 || vector.CompareFloats(1, 2) != -1 {
		t.Error("floats are not in SQL's order")
	}
}

func TestValuesCompareAsRowsDo(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	for _, typ := range vectortest.Types {
		for range 20 {
			v := vectortest.Random(r, typ, 20)
			for i := 1; i < v.Len(); i++ {
				if a, b := v.Value(i-1), v.Value(i); !a.Null && !b.Null && a.Compare(b) != vector.Compare(v, i-1, v, i) {
					t.Fatalf("%s compares with %s as %d", a, b, a.Compare(b))
				}
			}
		}
	}
}

func TestADecimalThatCannotBeIsNotComputedWith(t *testing.T) {
	for _, text := range []string{"1e131071", "-1e-131072"} {
		if stored, err := vector.ParseDecimal(nil, text); err != nil || vector.DecodeDecimal(stored).IsZero() {
			t.Fatal(text, err)
		}
	}
	defer func() { _ = recover() }()
	t.Errorf("got the exponent %d", vector.DecodeDecimal([]byte("\xC0\xFF\xFF\xFF1")).Exponent())
}
