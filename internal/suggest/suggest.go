// Package suggest finds the name that someone probably meant, for error messages.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// longestName keeps a huge misspelling from costing a huge comparison.
const longestName = 256

// Nearest returns the candidate that is closest to name in any letter case,
// or "" if none is close enough to be a slip of the hand.
func Nearest(name string, candidates []string) string {
	if len(name) > longestName {
		return ""
	}
	best, least := "", min(3, (len(name)+2)/3)+1
	for _, candidate := range candidates {
		distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate))
		// Two swapped letters count as two edits, so among equals a name of the same length is the likelier.
		if distance < least || distance == least && best != "" && len(best) != len(name) && len(candidate) == len(name) {
			best, least = candidate, distance
		}
	}
	return best
}

// Hint returns `did you mean "amount"?`, or "" if no candidate is near.
func Hint(name string, candidates []string) string {
	if nearest := Nearest(name, candidates); nearest != "" {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return ""
}
