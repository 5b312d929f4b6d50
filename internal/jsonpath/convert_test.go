package jsonpath

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/vector"
)

func TestAppendAs(t *testing.T) {
	// A want that starts with ! is part of an error.
	for typ, cases := range map[vector.Type]map[string]string{
		vector.Int: {
			"5.0": "5", "1e3": "1000", "-2147483648": "-2147483648", `" 6 "`: "6", "true": "1", "[ [7] ]": "7", `{"int":8}`: "8", "[]": "NULL", "null": "NULL",
			"1.5": "!cannot read 1.5 as INT: not a whole", "2147483648": "!out of range", `"1.5"`: "!not a whole", "[1,2]": "!more than one",
		},
		vector.Long: {
			"9007199254740993": "9007199254740993", "-9223372036854775808": "-9223372036854775808", "9.007199254740993e15": "9007199254740993",
			"0e99999999999999999999": "0", "9223372036854775808": "!out of range", "1e99999999999999999999": "!out of range", "1e-400": "!not a whole",
		},
		vector.Bool:      {"0.0": "false", "-0.5": "true", `"TRUE"`: "true", "false": "false", `"yes"`: "!not true"},
		vector.Float:     {"0.1": "0.1", "1e39": "!out of range"},
		vector.Double:    {"-0.25": "-0.25", `"Infinity"`: "Infinity", "1e309": "!out of range"},
		vector.Decimal:   {"12345678901234567890.10": "12345678901234567890.1", `"-1e-2"`: "-0.01", `"B88="`: "!not a decimal"},
		vector.Timestamp: {"1500": "1970-01-01 00:00:01.5", "-0.001": "1969-12-31 23:59:59.999999", `"2024-02-29"`: "2024-02-29 00:00:00.0", "0.0001": "!finer", "1e16": "!out of range", "true": "!not a number"},
		vector.String: {
			`"a\"\u00e9\ud83d\ude00\/"`: `a"é😀/`, "1.50": "1.50", "true": "true", `{"a": [1, "b c"]}`: `{"a":[1,"b c"]}`, `["x"]`: `["x"]`,
			"\"\xff\"": "!UTF-8", `"\ud800x"`: "!UTF-8", "[\"\xc3\"]": "!UTF-8",
		},
		vector.JSON:                  {`"{\"a\": 1}"`: `{"a":1}`, `"text"`: `"text"`, `[ 1 ]`: "[1]", "7": "7", "\"\xff\"": "!UTF-8"},
		vector.Variant:               {`"a\n"`: `"a\n"`, "null": "NULL"},
		vector.Bytes:                 {`"dEad"`: "dead", "12": "!not a string"},
		vector.ListOf(vector.Int):    {`[1, null, "2", []]`: "[1,2]", "3": "[3]", "[]": "[]", "null": "NULL", `[1, "x"]`: `!"x"`},
		vector.ListOf(vector.String): {`["a", {"b": 1}]`: `["a","{\"b\":1}"]`, `{"b": 1}`: `["{\"b\":1}"]`},
	} {
		for raw, want := range cases {
			v := vector.New(typ)
			err := AppendAs(v, []byte(raw))
			if cause, fails := strings.CutPrefix(want, "!"); fails {
				if err == nil || !strings.Contains(err.Error(), cause) || v.Len()+len(v.Data) > 0 || typ.IsList() && v.Elems.Len() > 0 {
					t.Errorf("%s as %s: got %v and %+v, want %q and nothing", raw, typ, err, v, cause)
				}
			} else if err != nil || v.Len() != 1 || v.Value(0).String() != want {
				t.Errorf("%s as %s: got %+v, %v; want %s", raw, typ, v, err, want)
			}
		}
	}
}

func TestNumbersAgreeWithTheStandardLibrary(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 20_000 {
		text := []string{"", "-"}[r.IntN(2)] + strconv.FormatUint(r.Uint64()>>r.IntN(64), 10) +
			[]string{"", "", ".0", ".500", fmt.Sprint(".", r.IntN(1e6))}[r.IntN(5)] + []string{"", "", fmt.Sprint("e", r.IntN(12)-4)}[r.IntN(3)]
		exact, _ := new(big.Rat).SetString(text)
		long, double := vector.New(vector.Long), vector.New(vector.Double)
		if err := AppendAs(long, []byte(text)); (err == nil) != (exact.IsInt() && exact.Num().IsInt64()) || err == nil && long.Ints[0] != exact.Num().Int64() {
			t.Fatalf("%s as LONG: %v, %v", text, long.Ints, err)
		}
		if want, _ := strconv.ParseFloat(text, 64); AppendAs(double, []byte(text)) != nil || double.Floats[0] != want {
			t.Fatalf("%s as DOUBLE: %v", text, double.Floats)
		}
	}
}

func TestUnquoteAgreesWithTheStandardLibrary(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	parts := []string{"a", "plain text", "]", "é", `\\`, `\"`, `\b`, `\f`, `\n`, `\r`, `\t`, `\/`, `\u0000`, `\u00E9`, `\ud83d`, `\ude00`, `\ufffd`}
	for range 2000 {
		raw := `"`
		for range r.IntN(1 << r.IntN(6)) {
			raw += parts[r.IntN(len(parts))]
		}
		raw += `"`
		var want string
		if err := json.Unmarshal([]byte(raw), &want); err != nil || string(Unquote(nil, []byte(raw))) != want || !StringEquals([]byte(raw), want) {
			t.Fatalf("%s: got %q, want %q, %v", raw, Unquote(nil, []byte(raw)), want, err)
		}
	}
}

// The plain twin is AppendParsed, which leaves the judging and compacting to encoding/json.
func TestDocumentsInStringsAgreeWithAppendParsed(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	parts := []string{"", " ", "\n", "\t", "{", "}", "[", "]", ",", ":", `"a b"`, `"\" \\"`, "1.5", "null", "é", `{"key" : [1, {"b":"<c d>"}], "e":2}`, `["abcdefgh","ijklmnop"]`}
	texts := []string{strings.Repeat("[ ", DefaultNesting+1) + strings.Repeat("]", DefaultNesting+1)}
	for range 5000 {
		texts = append(texts, parts[r.IntN(4)]+parts[r.IntN(len(parts))]+parts[r.IntN(len(parts))]+parts[r.IntN(4)])
	}
	got, want := vector.New(vector.JSON), vector.New(vector.JSON)
	for i, text := range texts {
		if err := errors.Join(AppendAs(got, vector.AppendJSONString(nil, text)), want.AppendParsed(text)); err != nil {
			t.Fatalf("%q: %v", text, err)
		} else if got.Value(i).String() != want.Value(i).String() {
			t.Fatalf("%q: got %s, want %s", text, got.Value(i), want.Value(i))
		}
	}
}
