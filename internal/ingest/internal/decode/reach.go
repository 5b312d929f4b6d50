package decode

import (
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/ingest/internal/debezium"
	"github.com/gamay-db/gamay/internal/jsonpath"
)

// A reach is which part of a message's row a field reads, when its name is at one place.
type reach struct {
	part    part
	member  string          // the name of oneMember
	anyCase bool            // of that name
	exact   bool            // the field's value is that part itself, and not something found within it
	toRow   []jsonpath.Step // from the value of an exact wholeRow
}

type part uint8

const (
	besideRow part = iota
	oneMember
	wholeRow
)

func (s *fieldSet) setReach(shape debezium.Shape, at *place, paths []*jsonpath.Path) {
	var toRow []jsonpath.Step
	if shape&debezium.Envelope != 0 {
		toRow = []jsonpath.Step{{Name: "after"}}
	}
	depth, steps, r := len(toRow), slices.Clip(at.steps), &reach{exact: true}
	at.reach, at.outer = r, jsonpath.Absent
	for _, path := range paths {
		if r.exact = r.exact && len(steps) <= depth; r.exact {
			steps, r.exact = append(steps, path.Steps()...), path.IsPlain()
		}
	}
	switch {
	case len(steps) > 0 && (steps[0].InArray || depth > 0 && steps[0] != toRow[0]):
		r.exact = false
		return
	case len(steps) <= depth:
		r.part, r.toRow = wholeRow, toRow[len(steps):]
	default:
		r.part, r.member, r.anyCase = oneMember, steps[depth].Name, at.otherCase && len(at.steps) == depth+1
		r.exact, steps = r.exact && len(steps) == depth+1, steps[:depth+1]
	}
	if r.exact {
		return
	}
	if at.outer = at.name; !at.otherCase {
		at.outer = s.trie.Add(at.name, steps[len(at.steps):]...)
	}
}

// isOf reports whether the reach is to the row's member of this name.
func (r *reach) isOf(name string) bool {
	return r.part == oneMember && (r.member == name || r.anyCase && strings.EqualFold(r.member, name))
}
