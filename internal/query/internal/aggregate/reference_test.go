package aggregate_test

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/query"
	"github.com/gamay-db/gamay/internal/query/internal/aggregate"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/function"
)

var update = flag.Bool("update", false, "rewrite docs/aggregates.md")

func introduction(t *testing.T) string {
	text, err := os.ReadFile("testdata/introduction.md")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// firstCell runs a query on the rows that the page shows.
func firstCell(t *testing.T, text string) string {
	rows := regexp.MustCompile("(?s)WITH orders.*?```").FindString(introduction(t))
	statement, err := sql.Parse(strings.TrimSuffix(rows, "```")+text, sql.Limits{})
	if err != nil {
		t.Fatal(text, err)
	}
	plan, err := query.NewEngine(1<<30, 100).Plan(t.Context(), statement.Command.(*sql.Query), nil, query.Options{})
	if err != nil {
		t.Fatal(text, err)
	}
	result, err := plan.Run(t.Context(), nil)
	if err != nil {
		t.Fatal(text, err)
	}
	defer result.Release()
	return string(function.AppendJSON(nil, result.Batches[0].Columns[0], 0))
}

func TestExamples(t *testing.T) {
	for _, f := range aggregate.All() {
		if f.Refusal != "" {
			continue
		}
		name, _, _ := strings.Cut(f.Example.SQL, "(")
		if called := aggregate.Lookup(name); f.Doc == "" || called == nil || called.Doc != f.Doc {
			t.Errorf("%s needs a description, and an example that calls it", f.Name)
		} else if got := firstCell(t, "SELECT "+f.Example.SQL+" FROM orders"); got != f.Example.Want {
			t.Errorf("%s = %s, want %s", f.Example.SQL, got, f.Example.Want)
		}
	}
	for _, block := range regexp.MustCompile("(?s)```sql\n(SELECT.*?)```").FindAllStringSubmatch(introduction(t), -1) {
		firstCell(t, block[1])
	}
}

func TestNamesAreDeclaredOnce(t *testing.T) {
	for _, f := range aggregate.All() {
		for _, name := range append([]string{f.Name}, f.Aliases...) {
			if aggregate.Lookup(name) != f || f.AlsoScalar != (function.Lookup(name) != nil) {
				t.Errorf("%s is the name of another function too", name)
			}
		}
	}
}

func TestReferencePage(t *testing.T) {
	const path = "../../../../docs/aggregates.md"
	page := introduction(t)
	families := []aggregate.Family{
		aggregate.Basic, aggregate.Logic, aggregate.Distincts, aggregate.Statistics, aggregate.Percentiles, aggregate.Picks, aggregate.Collections,
	}
	var reasons []string
	rows, refused := map[aggregate.Family]string{}, map[string][]string{}
	for _, f := range aggregate.All() {
		switch {
		case f.Refusal != "":
			reasons, refused[f.Refusal] = append(reasons, f.Refusal), append(refused[f.Refusal], f.Name)
		case !slices.Contains(families, f.Family):
			t.Fatalf("the page has no section for %s", f.Name)
		default:
			rows[f.Family] += row(f)
		}
	}
	for _, family := range families {
		page += fmt.Sprintf("\n## %s\n\n| Function | Meaning | Example |\n|---|---|---|\n%s", family, rows[family])
	}
	page += "\n## Not supported\n\n| Function | Error |\n|---|---|\n"
	for _, reason := range slices.Compact(reasons) {
		page += fmt.Sprintf("| `%s` | %s |\n", strings.Join(refused[reason], "`, `"), reason)
	}
	if *update {
		if err := os.WriteFile(path, []byte(page), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if current, _ := os.ReadFile(path); string(current) != page {
		t.Error("docs/aggregates.md is out of date: run go test ./internal/query/internal/aggregate -update")
	}
}

func row(f *aggregate.Function) string {
	usage := "`" + f.Usage() + "`"
	if f.Elements {
		usage += " MV"
	}
	if len(f.Aliases) > 0 {
		usage += "<br>also `" + strings.Join(f.Aliases, "`, `") + "`"
	}
	return fmt.Sprintf("| %s | %s | `%s` → `%s` |\n", usage, f.Doc, f.Example.SQL, f.Example.Want)
}
