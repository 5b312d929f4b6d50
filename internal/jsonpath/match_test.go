package jsonpath

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/vector"
)

// flatten is the plain twin's view of a document, and Pinot's: a record for each way to choose an element of
// every array. A record maps paths such as .a[*].x to raw values.
func flatten(path string, raw []byte) []map[string][]byte {
	records := []map[string][]byte{{path: raw}}
	var choices []map[string][]byte
	cross := func(parts []map[string][]byte) {
		var product []map[string][]byte
		for _, record := range records {
			for _, part := range parts {
				both := maps.Clone(record)
				maps.Copy(both, part)
				product = append(product, both)
			}
		}
		records = product
	}
	for name, value := range Members(raw) {
		if name == nil {
			choices = append(choices, flatten(path+"[*]", value)...)
		} else {
			cross(flatten(path+"."+string(Unquote(nil, name)), value))
		}
	}
	if len(choices) > 0 {
		cross(choices)
	}
	return records
}

func patternText(p Pattern) string {
	parts := make([]string, len(p))
	for i, steps := range p {
		for _, step := range steps {
			parts[i] += "." + step.Name
		}
	}
	return strings.Join(parts, "[*]")
}

func plainHolds(f *Filter, record map[string][]byte, all []map[string][]byte) bool {
	switch f.Op {
	case All:
		return !slices.ContainsFunc(f.Args, func(arg *Filter) bool { return !plainHolds(arg, record, all) })
	case Any:
		return slices.ContainsFunc(f.Args, func(arg *Filter) bool { return plainHolds(arg, record, all) })
	case Missing:
		return !slices.ContainsFunc(all, func(other map[string][]byte) bool { return plainHolds(&Filter{Op: Present, Path: f.Path}, other, all) })
	}
	text := strings.Trim(string(record[patternText(f.Path)]), `"`)
	switch {
	case text == "" || text == "null" || text == "[]" || text == "{}":
		return false
	case f.Op == Present || text[0] == '[' || text[0] == '{':
		return f.Op == Present
	case f.Op == Less:
		return text < f.Bound.String()
	}
	return f.Texts[text] == (f.Op == Among)
}

func randomFilter(r *rand.Rand, depth int) *Filter {
	if depth > 0 && r.IntN(4) > 0 {
		f := &Filter{Op: []FilterOp{All, All, Any}[r.IntN(3)]}
		for range 2 + r.IntN(2) {
			f.Args = append(f.Args, randomFilter(r, depth-1))
		}
		return f
	}
	bound, _ := vector.Parse(vector.Decimal, "2")
	return &Filter{
		Op: []FilterOp{Present, Missing, Among, Among, NotAmong, NotAmong, Less}[r.IntN(7)], Path: randomPattern(r),
		Texts: map[string]bool{fmt.Sprint(r.IntN(3)): true}, Bound: bound,
	}
}

func randomPattern(r *rand.Rand) Pattern {
	paths := []string{"x", "a", "a[*].x", "a[*].y", "b[*].x", "b[*].y", "a[*].a[*].x", "a[*].a[*].y", "a[*].b[*].x", "b[*]"}
	pattern, _ := ParsePattern(paths[r.IntN(len(paths))])
	return pattern
}

func randomNested(r *rand.Rand, depth int) string {
	var members []string
	for _, name := range []string{"x", "y"} {
		if r.IntN(8) > 0 {
			members = append(members, `"`+name+`":`+[]string{"0", "1", "2", `"1"`, "null"}[r.IntN(5)])
		}
	}
	for _, name := range []string{"a", "b"} {
		if depth > 0 && r.IntN(6) > 0 {
			elements := make([]string, r.IntN(depth+2))
			for i := range elements {
				elements[i] = randomNested(r, depth-1)
			}
			members = append(members, `"`+name+`":[`+strings.Join(elements, ",")+"]")
		}
	}
	return "{" + strings.Join(members, ",") + "}"
}

func TestMatcherAgreesWithFlattening(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	docs, flat := make([][]byte, 30), make([][]map[string][]byte, 30)
	for i := range docs {
		docs[i] = []byte(randomNested(r, 2))
		flat[i] = flatten("", docs[i])
	}
	matches := 0
	for n := range 300 {
		filter, pattern := randomFilter(r, 1+n%3), randomPattern(r)
		matcher, selector := NewMatcher(filter), NewSelector(pattern, filter)
		for i, doc := range docs {
			holds, want := false, map[*byte]bool{} // values are told apart by where they lie in the document
			for _, record := range flat[i] {
				if value := record[patternText(pattern)]; plainHolds(filter, record, flat[i]) {
					if holds = true; !IsNull(value) {
						want[&value[0]] = true
					}
				}
			}
			if got, err := matcher.Match(doc); got != holds || err != nil {
				t.Fatalf("filter %d on %s: got %t, %v", n, doc, got, err)
			} else if got {
				matches++
			}
			values, err := selector.Select(doc)
			if err != nil || len(values) != len(want) || slices.ContainsFunc(values, func(v []byte) bool { return !want[&v[0]] }) {
				t.Fatalf("filter %d selects %s from %s: got %s, %v, want %d values", n, patternText(pattern), doc, values, err, len(want))
			}
		}
	}
	if total := 300 * len(docs); matches < total/10 || matches > total*9/10 {
		t.Errorf("%d of %d match, so the test says little", matches, total)
	}
}

func TestMatcherBoundsItsWork(t *testing.T) {
	element := `"` + strings.Repeat("x", 1000) + `"`
	array := "[" + strings.Repeat(element+",", 99) + element + "]"
	doc := []byte(`{"a":` + array + `,"b":` + array + `,"c":` + array + `}`)
	test := func(op FilterOp, name string) *Filter { return &Filter{Op: op, Path: Pattern{{{Name: name}}, nil}} }
	either := func(op FilterOp) *Filter {
		return &Filter{Op: Any, Args: []*Filter{test(op, "a"), test(op, "b"), test(op, "c")}}
	}
	apart := &Filter{Op: All, Args: []*Filter{test(Present, "a"), test(Present, "b"), test(Among, "c")}}
	if got, err := NewMatcher(apart).Match(doc); got || err != nil {
		t.Errorf("separate arrays: got %t, %v", got, err)
	}
	tied := &Filter{Op: All, Args: []*Filter{either(Present), either(Among)}}
	if _, err := NewMatcher(tied).Match(doc); !errors.Is(err, errTooManyChoices) {
		t.Errorf("tied arrays: got %v", err)
	}
}
