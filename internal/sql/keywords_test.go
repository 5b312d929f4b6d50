package sql

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// The console quotes a name only if its own list has it.
func TestTheConsoleKnowsTheReservedWords(t *testing.T) {
	source, err := os.ReadFile("../web/console/src/sql/names.ts")
	if err != nil {
		t.Fatal(err)
	}
	known := strings.Fields(strings.ReplaceAll(regexp.MustCompile("const reserved = [^;]*").FindString(string(source)), "`", " "))
	for _, word := range slices.Concat(reserved, clauseWords) {
		if !slices.Contains(known, word) {
			t.Errorf("names.ts does not reserve %s", word)
		}
	}
}
