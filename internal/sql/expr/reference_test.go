package expr

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/sql/function"
	"github.com/gamay-db/gamay/internal/vector"
)

var update = flag.Bool("update", false, "rewrite docs/functions.md")

// An entry is a function as the reference page shows it.
type entry struct {
	family        function.Family
	usages, other []string
	doc           string
	example       function.Example
}

func entries() []entry {
	var all []entry
	for _, s := range specials {
		e := entry{s.family, []string{s.usage}, s.aliases, s.doc, s.example}
		if e.family == "" {
			e.family = function.Logic
		}
		if !strings.HasPrefix(s.usage, s.name+"(") {
			e.other = append([]string{s.name}, s.aliases...)
		}
		all = append(all, e)
	}
	for _, s := range function.All() {
		if s.Sibling != nil {
			all[len(all)-1].other = append(all[len(all)-1].other, s.Name)
			continue
		}
		e := entry{s.Family, nil, s.Aliases, s.Doc, s.Example}
		for _, form := range s.Forms {
			usage := "`" + form.Usage(s.Name) + "`"
			if form.Result != vector.Null && form.Refine == nil {
				usage += " → " + form.Result.String()
			}
			e.usages = append(e.usages, usage)
		}
		all = append(all, e)
	}
	return all
}

func TestExamples(t *testing.T) {
	tb := &table{batch: vector.Batch{Rows: 1}}
	for _, e := range entries() {
		if got := outcomes(t, NewEvaluator(tb.mustBind(t, e.example.SQL)), &tb.batch)[0]; got != e.example.Want || e.doc == "" {
			t.Errorf("%s = %s, want %s and a description", e.example.SQL, got, e.example.Want)
		}
	}
}

func TestSiblingsGiveTheSameNumbers(t *testing.T) {
	tb, plain := &table{batch: vector.Batch{Rows: 1}}, strings.NewReplacer(`"`, "", ".0", "")
	for _, s := range function.All() {
		if s.Sibling != nil {
			text := strings.Replace(s.Sibling.Example.SQL, s.Sibling.Name, s.Name, 1)
			if got := outcomes(t, NewEvaluator(tb.mustBind(t, text)), &tb.batch)[0]; plain.Replace(got) != s.Sibling.Example.Want {
				t.Errorf("%s = %s, want the like of %s", text, got, s.Sibling.Example.Want)
			}
		}
	}
}

func TestNamesAreDeclaredOnce(t *testing.T) {
	for name := range specialByName {
		if function.Lookup(name) != nil {
			t.Errorf("%s is both a special and a scalar function", name)
		}
	}
}

func TestReferencePage(t *testing.T) {
	const path = "../../../docs/functions.md"
	introduction, err := os.ReadFile("testdata/introduction.md")
	if err != nil {
		t.Fatal(err)
	}
	page := string(introduction)
	families := []function.Family{
		function.Logic, function.Arithmetic, function.Math, function.Bits, function.Strings, function.Patterns,
		function.Encodings, function.Time, function.JSON, function.Arrays,
	}
	all := entries()
	for _, family := range families {
		page += fmt.Sprintf("\n## %s\n\n| Function | Meaning | Example |\n|---|---|---|\n", family)
		for _, e := range all {
			if !slices.Contains(families, e.family) {
				t.Fatalf("the page has no section for %s", e.family)
			} else if e.family == family {
				page += e.row()
			}
		}
	}
	if *update {
		if err := os.WriteFile(path, []byte(page), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if current, _ := os.ReadFile(path); string(current) != page {
		t.Error("docs/functions.md is out of date: run go test ./internal/sql/expr -update")
	}
}

func (e entry) row() string {
	usage := strings.Join(e.usages, "<br>")
	if usage[0] != '`' {
		usage = "`" + usage + "`"
	}
	if len(e.other) > 0 {
		usage += "<br>also `" + strings.Join(e.other, "`, `") + "`"
	}
	cells := []string{usage, e.doc, "`" + e.example.SQL + "` → `" + e.example.Want + "`"}
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(cell, "|", `\|`)
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}
