package query

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/query/internal/window"
)

var updateWindows = flag.Bool("update-windows", false, "rewrite the table of functions in docs/windows.md")

func TestWindowExamplesHold(t *testing.T) {
	const over = "SELECT %s OVER (ORDER BY k) FROM (VALUES (1, 1, 10), (2, 2, 20), (3, 2, NULL), (4, 3, 40), (5, 4, 50)) v(id, k, x) ORDER BY id"
	engine, snapshot := NewEngine(1<<30, 1<<20), load(t, nil, 0)
	for _, f := range window.All() {
		rows, err := answer(t.Context(), engine, parse(t, fmt.Sprintf(over, f.Example.SQL)), snapshot)
		if got := strings.Join(strings.Fields(strings.Join(rows, "")), ", "); err != nil || got != f.Example.Want {
			t.Errorf("%s gives %s, want %s: %v", f.Example.SQL, got, f.Example.Want, err)
		}
	}
}

func TestWindowReferenceIsCurrent(t *testing.T) {
	const path = "../../docs/windows.md"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	table := "| Function | Result | Example | Gives |\n|---|---|---|---|\n"
	for _, f := range window.All() {
		table += fmt.Sprintf("| `%s` | %s | `%s` | %s |\n", f.Usage(), f.Doc, f.Example.SQL, f.Example.Want)
	}
	if *updateWindows {
		page = regexp.MustCompile(`\| Function \|.*\n(\|.*\n)+`).ReplaceAllLiteral(page, []byte(table))
		err = os.WriteFile(path, page, 0o644)
	}
	if err != nil || !strings.Contains(string(page), table+"\n") {
		t.Errorf("run go test ./internal/query -run WindowReference -update-windows: %v", err)
	}
}
