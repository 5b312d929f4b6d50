package jsonpath

import (
	"strings"
	"testing"
)

const shop = `{"id": 9007199254740993, "first-name": "A\u00e9", "a b": {"$ref": 1}, "limit": 5, "none": null,
	"items": [{"sku": "x", "n": 1, "price": 19.90}, {"sku": "y", "n": 9007199254740993, "tags": ["p", "q"]}, {"sku": "z", "n": 5}]}`

func TestFind(t *testing.T) {
	for path, want := range map[string]string{
		"$.id": "9007199254740993", "id": "9007199254740993", "$.first-name": `"A\u00e9"`, "$['a b'].$ref": "1",
		`$["a b"]`: `{"$ref": 1}`, "$.none": "null", "$.none.x": "", "$.missing": "", "$.id[0]": "", "$.items.sku": "",
		"$.items[1].tags[0]": `"p"`, "$.items.[0].price": "19.90", "$.items[-1].sku": `"z"`, "$.items[3]": "", "$.items[-4]": "",
		"$.items[*].n": "[1,9007199254740993,5]", "$.items[0].*": `["x",1,19.90]`, "$.missing[*]": "[]",
		"$..sku": `["x","y","z"]`, "$..tags[1]": `["q"]`, "$.items[0,2].sku": `["x","z"]`, "$.items[1:].sku": `["y","z"]`,
		"$.items[:1].sku": `["x"]`, "$.items[?(@.n > 1)].sku": `["y","z"]`, "$.items[?(@.sku == 'x')].price": "[19.90]",
		"$.items[?(@.n == 9007199254740993)].sku": `["y"]`, "$.items[?(@.n == 9007199254740992)].sku": "[]",
		"$.items[?(@.n == $.limit)].sku": `["z"]`, "$[?(@.limit == 5)].limit": "[5]", "$..[?(@.n == 5)].sku": `["z"]`,
		"$.items[?(@.tags)].sku": `["y"]`,
		"$.items.length()":       "3", "$.length()": "6", "$.missing.length()": "", "$.items[*].tags.length()": "[2]",
	} {
		p, err := Compile(path)
		if err != nil {
			t.Errorf("%s: %v", path, err)
			continue
		}
		if got, err := p.Find([]byte(shop)); err != nil || string(got) != want {
			t.Errorf("%s = %s, %v; want %s", path, got, err, want)
		}
	}
}

func TestAFilterSeesTheRootAsItIs(t *testing.T) {
	for _, c := range []struct{ doc, path, want string }{
		{`[{"n":1},{"n":2},{"n":1}]`, "$[?(@.n == $[0].n)].n", "[1,1]"},
		{`[{"n":1},{"n":2}]`, "$[?(@.n == $[-1].n)].n", "[2]"},
		{`{"a":[{"n":9007199254740993},{"n":9007199254740992}],"n":9007199254740993}`, "$.a[?(@.n == $.n)].n", "[9007199254740993]"},
		{`{"a":[{"n":1},{"n":2}]}`, "$.a[?(@.n == length($))].n", "[1]"},
	} {
		p, err := Compile(c.path)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := p.Find([]byte(c.doc)); err != nil || string(got) != c.want {
			t.Errorf("%s of %s = %s, %v; want %s", c.path, c.doc, got, err, c.want)
		}
	}
}

func TestBadPaths(t *testing.T) {
	for _, path := range []string{"", "$.", "$..", "$.a[", "$.a[x]", "$a", "$.a.sum()", "$.a[?(@.b ==)]", "$.a...b"} {
		if _, err := Compile(path); err == nil || !strings.Contains(err.Error(), "bad JSON path") {
			t.Errorf("%q: %v", path, err)
		}
	}
}

func TestPlainPathsDoNotAllocate(t *testing.T) {
	p, _ := Compile("$.items[1].tags[0]")
	doc := []byte(shop)
	if n := testing.AllocsPerRun(10, func() { _, _ = p.Find(doc) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestRepeatedDescentIsBounded(t *testing.T) {
	p, _ := Compile("$..a..a..a..a..a")
	doc := strings.Repeat(`{"a":`, 20) + `"` + strings.Repeat("x", 1<<16) + `"` + strings.Repeat("}", 20)
	if _, err := p.Find([]byte(doc)); err == nil {
		t.Error("no error")
	}
	if _, err := p.Locate([]byte(doc)); err == nil {
		t.Error("no error from Locate")
	}
}

func TestRepeatedUnionsAreBounded(t *testing.T) {
	p, _ := Compile("$" + strings.Repeat("[0,0]", 12) + ".missing")
	r := resolver{budget: 1000}
	if r.match([]byte(strings.Repeat("[", 12)+strings.Repeat("]", 12)), p.rest, false); r.budget >= 0 {
		t.Error("thousands of steps that match nothing were free")
	}
}

func TestLongPathsAreRefused(t *testing.T) {
	deep := "$[?(" + strings.Repeat("(", 1<<20) + "@" + strings.Repeat(")", 1<<20) + ")]"
	if _, err := Compile(deep); err == nil || len(err.Error()) > 500 {
		t.Errorf("a deep filter: %.100v", err)
	}
	if _, err := ParsePattern("$" + strings.Repeat("[*]", MostWildcards+1)); err == nil {
		t.Error("too many wildcards: no error")
	}
}
