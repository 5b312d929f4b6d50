package jsonpath

import (
	"bytes"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/ohler55/ojg/jp"
	"github.com/ohler55/ojg/oj"
)

var longName = strings.Repeat("long", 70)

// An oracle holds one scanner, which learns from every document, and the single paths to what ojg finds.
type oracle struct {
	scanner *Scanner
	paths   []*Path
	exprs   []jp.Expr
	slots   []Slot
}

func newOracle() *oracle {
	o, trie := &oracle{}, NewTrie()
	for _, text := range []string{
		"$", "$.a", "$.a.a", "$.a.b", "$.a.a.a", "$.b[0]", "$.b[1].a", "$.b[0][1]", "$[1]", "$[0].a", "$['é']", `$['q"']`, "$['']",
		"$.schema", "$.a_name_of_over_16_bytes", "$.a_name_of_over_16_bytez.a", "$." + longName,
	} {
		p, err := Compile(text)
		if err != nil {
			panic(err)
		}
		o.paths, o.exprs, o.slots = append(o.paths, p), append(o.exprs, jp.MustParseString(text)), append(o.slots, trie.Add(Root, p.Steps()...))
	}
	trie.Repeats(trie.Member(Root, "schema"))
	o.scanner = trie.NewScanner(0)
	return o
}

// check takes the standard library's word on validity, because ojg lets some malformed text through.
func (o *oracle) check(t *testing.T, doc []byte, againstOjg bool) {
	err := o.scanner.Scan(doc)
	if valid := json.Valid(doc); valid != (err == nil) && (!valid || !strings.Contains(err.Error(), "nested")) {
		t.Fatalf("%q: valid is %v, but got %v", doc, valid, err)
	}
	for i, p := range o.paths {
		found, findErr := p.Find(doc)
		if !reflect.DeepEqual(findErr, err) || err == nil && !bytes.Equal(found, o.scanner.Value(o.slots[i])) {
			t.Fatalf("%q %s: Find gives %q, %v, and the scanner %q, %v", doc, p, found, findErr, o.scanner.Value(o.slots[i]), err)
		}
	}
	if err != nil || !againstOjg {
		return
	}
	tree, err := oj.Parse(doc)
	if err != nil {
		return // a number out of its range
	}
	for i, x := range o.exprs {
		var got []any
		if raw := o.scanner.Value(o.slots[i]); raw != nil {
			got = []any{oj.MustParse(Compact(nil, raw))}
		}
		if want := x.Get(tree); len(got) != len(want) || len(got) > 0 && !reflect.DeepEqual(got, want) {
			t.Fatalf("%q %s: got %v, want %v", doc, x, got, want)
		}
	}
}

var (
	names   = []string{`"a"`, `"a"`, `"b"`, `"\u0061"`, `"é"`, `"\u00e9"`, `"q\""`, `""`, `"schema"`, `"ab"`, `"a_name_of_over_16_bytes"`, `"a_name_of_over_16_bytez"`, `"` + longName + `"`}
	scalars = []string{"0", "-7", "12345678", "9007199254740993", "1.5", "-2.5e-3", "1E2", "true", "false", "null", `""`, `"x y"`, `"\\"`, `"}\",\n\u65e5 and more than eight bytes"`, `"日本"`}
	spaces  = []string{"", "", "", "", " ", "\n\t ", "\r\n"}
)

func randomJSON(dst []byte, r *rand.Rand, depth int) []byte {
	pick := func(from []string) string { return from[r.IntN(len(from))] }
	dst = append(dst, pick(spaces)...)
	if kind := r.IntN(4 + 2*depth); kind >= 4 {
		dst = append(dst, pick(scalars)...)
	} else {
		brackets := []string{"[]", "{}"}[min(kind, 1)]
		dst = append(dst, brackets[0])
		for i := range r.IntN(5) {
			if i > 0 {
				dst = append(dst, ',')
			}
			if brackets == "{}" {
				dst = append(dst, pick(spaces)+pick(names)+pick(spaces)+":"...)
			}
			dst = randomJSON(dst, r, depth+1)
		}
		dst = append(append(dst, pick(spaces)...), brackets[1])
	}
	return append(dst, pick(spaces)...)
}

func TestScannerAgreesWithOjg(t *testing.T) {
	o, r := newOracle(), rand.New(rand.NewPCG(1, 1))
	const noise = "\"\\{}[],:0-+.eEtu \x00\x1f\x7f\xff/"
	for range 3000 {
		doc := randomJSON(nil, r, 0)
		o.check(t, doc, true)
		o.check(t, doc, true) // now with every guess right
		o.check(t, doc[:r.IntN(len(doc))], true)
		doc[r.IntN(len(doc))] = noise[r.IntN(len(noise))]
		o.check(t, doc, true)
	}
}

func FuzzScanner(f *testing.F) {
	for _, seed := range []string{
		`{"a":{"a":1,"b":2},"a":{"b":3}}`, ` { "\u0061" : { "b" : [ ] } } `, `{"schema":{"x":1},"b":[[0,1],{"a":2}]}`, `{"a":01}`,
		`{"a":"\ud83d\ude00\ud800"}`, strings.Repeat(`{"a":`, 600) + "1" + strings.Repeat("}", 600),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, doc []byte) {
		o := newOracle()
		for range 2 {
			o.check(t, doc, !bytes.Contains(bytes.ToLower(doc), []byte(`\ud`))) // ojg does not join surrogates
		}
	})
}

func TestSyntaxErrorsSayWhere(t *testing.T) {
	for doc, want := range map[string]SyntaxError{
		``:                       {0, "the text ends too soon"},
		`{"a": "cut`:             {10, "the text ends too soon"},
		`{"a": 1,}`:              {8, "unexpected '}'"},
		`{"a": tru}`:             {9, "unexpected '}'"},
		"{\"a\": \"x\ny\"}":      {8, "unexpected byte 0x0A"},
		`{"a": 1} 2`:             {9, "unexpected '2' after the end of the value"},
		strings.Repeat("[", 1e6): {512, "nested more than 512 deep"},
	} {
		if got, ok := errors.AsType[*SyntaxError](newOracle().scanner.Scan([]byte(doc))); !ok || *got != want {
			t.Errorf("%.20q: got %v, want %v", doc, got, want)
		}
	}
}

func TestNestingLimitCountsFollowedLevels(t *testing.T) {
	trie := NewTrie()
	trie.Add(Root, Step{Name: "a"}, Step{InArray: true}, Step{Name: "a"}, Step{Name: "a"})
	s := trie.NewScanner(3)
	for doc, fits := range map[string]bool{`{"a":[{"a":1}]}`: true, `{"a":[{"a":{}}]}`: false, `{"b":[[1]]}`: true, `{"b":[[[]]]}`: false} {
		if err := s.Scan([]byte(doc)); (err == nil) != fits {
			t.Errorf("%s: %v", doc, err)
		}
	}
	if deep := strings.Repeat("[", 1e6) + strings.Repeat("]", 1e6); trie.NewScanner(1e6).Scan([]byte(deep)) != nil {
		t.Error("a raised limit is not honoured")
	}
}

func TestOtherCaseAndRepeats(t *testing.T) {
	trie := NewTrie()
	exact, other := trie.Member(Root, "ID"), trie.OtherCase(Root, "id")
	trie.Repeats(trie.Member(Root, "schema"))
	s := trie.NewScanner(0)
	var ids []uint64
	for _, schema := range []string{`{"v":1}`, `{"v":2}`, `{"v":1}`, `null`, `{"v":1},"schema":7`} {
		if err := s.Scan([]byte(`{"schema":` + schema + `,"ID":1,"id":2}`)); err != nil || string(s.Value(exact)) != "1" || string(s.Value(other)) != "1" {
			t.Fatalf("%s %s %v", s.Value(exact), s.Value(other), err)
		}
		ids = append(ids, s.Repeated())
	}
	if !reflect.DeepEqual(ids, []uint64{1, 2, 1, 0, 0}) {
		t.Error(ids)
	}
}
