package spelling

import (
	"fmt"
	"slices"

	"github.com/gamay-db/gamay/internal/vector"
)

const prefix = "recordReader.prop."

// Settings names the keys that this package reads, after recordReader.prop.
var Settings = []string{"decimalMark", "dateOrder", "timeUnit"}

// A sighting is a value and its line. The zero value is none.
type sighting struct {
	text    string
	line    int
	isWhole bool // its column takes only integers
}

// readings are a value's plain form under each side of a convention: empty where it has none.
type readings [2]string

const neither = -1

// A convention is a choice of two sides that a file's writer made, and what is known of it so far.
type convention struct {
	key   string
	sides [2]string
	parse func(text string) readings
	// likely returns the side to take without any evidence, or neither.
	likely func(sighting) int

	given    int // the side that the setting names, or neither
	evidence [2]sighting
	settled  [2]sighting // the first ambiguous value that was read as each side
	searched bool
}

func (c *convention) configure(config map[string]string) error {
	if c.given = slices.Index(c.sides[:], config[c.key]); c.given == neither && config[c.key] != "" {
		return fmt.Errorf("%s: expected %s or %s, found %q", c.key, c.sides[0], c.sides[1], config[c.key])
	}
	return nil
}

func (c *convention) hasEvidence() bool { return c.evidence != [2]sighting{} }

// observe notes a value that only one side can read, and returns that side or neither.
func (c *convention) observe(at sighting) (found readings, side int) {
	if found = c.parse(at.text); (found[0] == "") == (found[1] == "") {
		return found, neither
	}
	if found[0] == "" {
		side = 1
	}
	if c.evidence[side].line == 0 {
		c.evidence[side] = at
	}
	return found, side
}

// read returns a value's plain form, or "" to leave it as it is.
func (c *convention) read(at sighting) (string, error) {
	found, side := c.observe(at)
	switch {
	case found[0] == found[1]:
		return found[0], nil
	case c.given != neither && found[c.given] == "":
		return "", rowFault(fmt.Sprintf("%s goes against %s=%s", vector.Excerpt(at.text), c.key, c.sides[c.given]))
	case c.given != neither:
		return found[c.given], nil
	case side == neither:
		return c.settle(at, found)
	case c.settled[1-side].line > 0:
		earlier := c.settled[1-side]
		return "", fmt.Errorf("line %d: %q goes against reading %q on line %d as %s; %s",
			at.line, at.text, earlier.text, earlier.line, c.parse(earlier.text)[1-side], c.advice())
	}
	return found[side], nil
}

func (c *convention) settle(at sighting, found readings) (string, error) {
	side := neither
	switch first, second := c.evidence[0].line > 0, c.evidence[1].line > 0; {
	case first && second:
	case first:
		side = 0
	case second:
		side = 1
	case c.searched:
		side = c.likely(at)
	}
	if side == neither {
		return "", &unsettled{c, at, found}
	}
	if c.settled[side].line == 0 {
		c.settled[side] = at
	}
	return found[side], nil
}

func (c *convention) advice() string {
	return fmt.Sprintf("set %s to %s or %s", c.key, c.sides[0], c.sides[1])
}

// An unsettled is a value with two readings and nothing to choose by.
type unsettled struct {
	*convention
	at    sighting
	found readings
}

func (u *unsettled) Error() string {
	both := ""
	if a, b := u.evidence[0], u.evidence[1]; a.line > 0 && b.line > 0 {
		both = fmt.Sprintf(", since line %d has %q and line %d has %q", a.line, a.text, b.line, b.text)
	}
	return fmt.Sprintf("line %d: %q could be %s or %s%s; %s", u.at.line, u.at.text, u.found[0], u.found[1], both, u.advice())
}
