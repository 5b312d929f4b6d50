package function

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/vector/vectortest"
)

func randomPattern(r *rand.Rand, depth int) (pattern string) {
	for range 1 + r.IntN(3) {
		atom := vectortest.Pick(r, "a", "b", "k", "A", ".", "(?s:.)", "[a-c]", "[^a]", `\d`, "é", "^", "$", `\n`, "(?i:k)", "(?:)", "[ab]")
		if r.IntN(40) == 0 {
			atom = vectortest.Pick(r, `\b`, "(?m:^)", "(?m:$)", "a.{9}b")
		} else if depth > 0 && r.IntN(3) == 0 {
			atom = randomPattern(r, depth-1) + "|" + randomPattern(r, depth-1)
		}
		pattern += "(" + atom + ")" + vectortest.Pick(r, "", "", "", "*", "+", "?", "{2}", "*?")
	}
	return pattern
}

func TestAutomatonAgreesWithRegexp(t *testing.T) {
	r, full := rand.New(rand.NewPCG(1, 8)), false
	for i := range 600 {
		pattern := randomPattern(r, 2)
		if i == 0 {
			pattern = "a.{12}x" // more states than there is room for
		}
		m := &matcher{re: regexp.MustCompile(pattern)}
		m.expect(automatonRows)
		for range 100 + 400*int(Bit(i == 0)) {
			var text strings.Builder
			for range r.IntN(vectortest.Pick(r, 4, 30)) {
				if text.WriteString(vectortest.Pick(r, "a", "a", "b", "c", "A", "K", "7", "\n", " ")); r.IntN(60) == 0 {
					text.WriteString(vectortest.Pick(r, "é", "\xff", "\u212a"))
				}
			}
			if got := m.matches([]byte(text.String())); got != m.re.MatchString(text.String()) {
				t.Fatalf("%s on %q: got %v", pattern, &text, got)
			}
		}
		full = full || len(m.next) == mostStates
	}
	if !full {
		t.Error("no automaton ran out of states")
	}
}

func TestMarksAgreeWithLoops(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 8))
	for rows := range 70 {
		var a, b, either, orNot []bool
		var unmarked []uint32
		for row := range rows {
			x, y := r.IntN(3) == 0, r.IntN(2) == 0
			if a, b, either, orNot = append(a, x), append(b, y), append(either, x || y), append(orNot, x || !y); !x {
				unmarked = append(unmarked, uint32(row))
			}
		}
		added, addedNot := slices.Clone(a), slices.Clone(a)
		AddMarks(added, b)
		AddUnmarked(addedNot, b)
		if !slices.Equal(added, either) || !slices.Equal(addedNot, orNot) || !slices.Equal(UnmarkedRows(nil, a), unmarked) ||
			AllMarked(a) != (len(unmarked) == 0) || AnyMarked(a) != (len(unmarked) < rows) {
			t.Errorf("%d rows differ", rows)
		}
	}
}
