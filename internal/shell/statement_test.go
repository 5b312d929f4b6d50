package shell

import (
	"fmt"
	"strings"
	"testing"
)

func FuzzScript(f *testing.F) {
	f.Add("SET a = 1; SELECT ';' -- ;\n, \"é;\" /* ; */ FROM t;;\r\nSELECT 'open", 2, 3)
	f.Fuzz(func(t *testing.T, script string, line, column int) {
		statements, _ := split(script)
		end := 0
		for _, s := range statements {
			if s.From < end || s.To <= s.From || s.To > len(script) {
				t.Fatalf("a statement lies from %d to %d, after %d", s.From, s.To, end)
			}
			if again, isOpen := split(s.text()); len(again) != 1 || !isOpen || again[0].text() != s.text() {
				t.Fatalf("%q is not one whole statement: %v", s.text(), again)
			}
			end = s.To
			failure := s.locate(fmt.Sprintf("line %d:%d: wrong", line, column), true)
			if !strings.HasSuffix(failure.Message, ": wrong") || strings.Count(failure.Excerpt, "\n") != 2 {
				t.Fatalf("got %q and %q", failure.Message, failure.Excerpt)
			}
		}
	})
}
