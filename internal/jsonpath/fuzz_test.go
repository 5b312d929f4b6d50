package jsonpath

import (
	"bytes"
	"encoding/json"
	"math/big"
	"strconv"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/vector"
)

// Whatever compiles gives JSON or nothing, and the same whether a trie or Find follows its start.
func FuzzPath(f *testing.F) {
	for _, path := range []string{
		"id", "$['a b'].$ref", "$.items.[0].price", "$.items[-1].sku", "$.items[*].tags.length()", "$..tags[1]", "$.items[0,2]['sku','n']", "$.items[1:3:2].*",
		"$.items[?(@.n == $.limit || @.sku =~ /x/)].sku", "$..[?(@.price * 2 > 5 && !(@.n in [1,2]))]", "$.items[?(length(@.tags) / 2 == 1)]",
	} {
		f.Add(path, shop)
	}
	f.Fuzz(func(t *testing.T, text, doc string) {
		p, err := Compile(text)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "bad JSON path") {
				t.Fatal(err)
			}
			return
		}
		found, err := p.Find([]byte(doc))
		if err != nil {
			return
		} else if found != nil && !json.Valid(found) || !p.definite && !IsArray(found) {
			t.Fatalf("%s gives %q", text, found)
		}
		trie := NewTrie()
		slot := trie.Add(Root, p.Steps()...)
		scanner := trie.NewScanner(0)
		if err := scanner.Scan([]byte(doc)); err != nil {
			t.Fatal(err)
		}
		again, err := p.Resolve(scanner.Value(slot))
		if err != nil || !bytes.Equal(again, found) {
			t.Fatalf("%s gives %q, but %q through a trie: %v", text, found, again, err)
		}
		_, _ = p.Locate([]byte(doc))
		if pattern, err := ParsePattern(text); err == nil && len(pattern) == 1 && !bytes.Equal(Follow(bytes.TrimSpace([]byte(doc)), pattern[0]), found) {
			t.Fatalf("%s gives something else as a pattern", text)
		}
	})
}

// A value of any type comes back from the text that it is shown as, and numbers and strings are read as the standard
// library reads them.
func FuzzValue(f *testing.F) {
	for _, raw := range []string{
		"-9223372036854775808", "9.007199254740993e15", "0.0001", `"2024-02-29 01:02:03.5+01"`, `"a\"\u00e9\ud83d\ude00"`, `[1,null,"2"]`, `{"int":8}`, "true",
		`"123e4567-e89b-12d3-a456-426614174000"`, `"dEad"`, `"{\"a\": 1}"`, `"-Infinity"`,
	} {
		f.Add(raw)
	}
	f.Fuzz(func(t *testing.T, text string) {
		raw := bytes.Trim([]byte(text), " \t\r\n")
		if Validate(raw) != nil {
			return
		}
		values := map[vector.Type]vector.Value{}
		for typ := vector.Bool; typ <= vector.UUID; typ++ {
			if list := vector.New(vector.ListOf(typ)); AppendAs(list, raw) != nil && list.Len()+list.Elems.Len() > 0 {
				t.Fatalf("%s has left something in a list of %s", raw, typ)
			}
			v := vector.New(typ)
			if AppendAs(v, raw) != nil || v.IsNull(0) {
				continue
			}
			x := v.Value(0)
			values[typ] = x
			const year1, year10000 = -62135596800e6, 253402300800e6 // the text of other years is only for show
			if back, err := vector.Parse(typ, x.String()); (err != nil || back.Compare(x) != 0) && (typ != vector.Timestamp || x.Int >= year1 && x.Int < year10000) {
				t.Fatalf("%s as %s is %s, which is read as %s, %v", raw, typ, x, back, err)
			}
		}
		var unquoted string
		if x, ok := values[vector.String]; ok && IsString(raw) && (json.Unmarshal(raw, &unquoted) != nil || x.Text != unquoted) {
			t.Fatalf("%s is read as %q", raw, x.Text)
		}
		if _, exponent, _ := strings.Cut(strings.ToLower(string(raw)), "e"); IsNumber(raw) && len(exponent) <= 4 {
			wantNumber(t, string(raw), values)
		}
	})
}

func wantNumber(t *testing.T, text string, values map[vector.Type]vector.Value) {
	exact, _ := new(big.Rat).SetString(text)
	if x, ok := values[vector.Long]; ok != (exact.IsInt() && exact.Num().IsInt64()) || ok && x.Int != exact.Num().Int64() {
		t.Fatalf("%s as LONG: %s, %t", text, x, ok)
	}
	if want, err := strconv.ParseFloat(text, 64); err == nil && values[vector.Double].Float != want {
		t.Fatalf("%s as DOUBLE: %s", text, values[vector.Double])
	}
	if got, _ := new(big.Rat).SetString(values[vector.Decimal].String()); got == nil || got.Cmp(exact) != 0 {
		t.Fatalf("%s as BIG_DECIMAL: %s", text, values[vector.Decimal])
	}
}
