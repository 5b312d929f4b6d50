package document

import (
	"strconv"
	"strings"

	"github.com/gamay-db/gamay/internal/suggest"
)

// Text returns a scalar as text, whether or not it was quoted, and "" for an absent node.
func (n *Node) Text() string {
	if n.kind != literal {
		n.expect(text, "a string")
	}
	return n.text
}

// Is reports whether n is one of the words, in any letter case.
func (n *Node) Is(words ...string) bool {
	for _, word := range words {
		if n.IsScalar() && strings.EqualFold(strings.TrimSpace(n.text), word) {
			return true
		}
	}
	return false
}

// Bool returns a boolean, quoted or not, or the fallback for an absent node.
func (n *Node) Bool(fallback bool) bool {
	switch {
	case !n.Exists():
		return fallback
	case !n.Is("true", "false"):
		n.Failf("expected true or false, found %s", n.describe())
		return fallback
	}
	value := n.Is("true")
	n.kind, n.text = literal, strconv.FormatBool(value)
	return value
}

// Int returns a whole number within the bounds, quoted or not, or 0 for an absent node.
func (n *Node) Int(least, most int64) int64 {
	if !n.Exists() {
		return 0
	}
	// Tools that hold every number as a float write 50000.0.
	value, err := strconv.ParseInt(strings.TrimSuffix(strings.TrimSpace(n.text), ".0"), 10, 64)
	if err != nil || value < least || value > most {
		n.Failf("expected a whole number from %d to %d, found %s", least, most, n.describe())
		return 0
	}
	n.kind, n.text = literal, strconv.FormatInt(value, 10)
	return value
}

// OneOf returns the choice that n is in any letter case, or "" for an absent node.
func (n *Node) OneOf(choices ...string) string {
	for _, choice := range choices {
		if n.Is(choice) {
			n.text = choice
			return choice
		}
	}
	if n.Exists() {
		n.Failf("expected one of %s, found %s%s", strings.Join(choices, ", "), n.describe(), Hint(n.text, choices))
	}
	return ""
}

// Hint returns `; did you mean "x"?` for the end of a message, or "" if no candidate is near.
func Hint(name string, candidates []string) string {
	if hint := suggest.Hint(name, candidates); hint != "" {
		return "; " + hint
	}
	return ""
}
