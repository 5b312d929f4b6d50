package jsonpath

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"github.com/ohler55/ojg/jp"

	"github.com/gamay-db/gamay/internal/vector"
)

// A Pattern is a path of names, positions and [*], cut at each [*]: $.items[*].sku is {{items}, {sku}}.
type Pattern [][]Step

// ParsePattern reads a path that has no other wildcard than [*], and no filter, slice or function.
func ParsePattern(text string) (Pattern, error) {
	path, err := Compile(text)
	if err != nil {
		return nil, err
	}
	pattern, ok := Pattern{path.steps}, !path.length && !strings.Contains(text, ".*")
	for _, frag := range path.rest {
		last := &pattern[len(pattern)-1]
		switch f := frag.(type) {
		case jp.Child:
			*last = append(*last, Step{Name: string(f)})
		case jp.Nth:
			*last, ok = append(*last, Step{Index: int(f), InArray: true}), ok && f >= 0
		case jp.Wildcard:
			pattern = append(pattern, nil)
		default:
			ok = false
		}
	}
	if !ok {
		return nil, fmt.Errorf("the JSON path %s can have only names, positions from 0 and [*] here", vector.Excerpt(text))
	}
	if len(pattern)-1 > MostWildcards {
		return nil, fmt.Errorf("the limit is %d different arrays with [*]", MostWildcards)
	}
	return pattern, nil
}

// MostWildcards bounds the different arrays that a pattern or a filter looks into, since each may nest a loop.
const MostWildcards = 64

// A FilterOp says what a Filter tests.
type FilterOp uint8

// The tests. Those from Among on are false for an object or array, and where the path leads to nothing.
const (
	All      FilterOp = iota // every one of Args
	Any                      // at least one of Args
	Present                  // a value other than null, [] and {}
	Missing                  // Present for no element at all
	Among                    // the value's text is in Texts
	NotAmong                 // it is not
	Less                     // than Bound
	AtMost
	Greater
	AtLeast
	Like // Regexp matches somewhere in the value's text
)

// A Filter is a condition on a document, as plain data that an index can answer too. It holds if one element can be
// chosen of each array that a [*] stands for so that it is true: paths that agree up to a [*] see the same element.
type Filter struct {
	Op   FilterOp
	Args []*Filter // of All and Any; the others have a Path

	Path   Pattern
	Texts  map[string]bool // numbers as NumberText gives them
	Bound  vector.Value    // a STRING, or a BIG_DECIMAL, which only numbers and numeric text can be compared with
	Regexp *regexp.Regexp
}

// NumberText drops the zeros that end a number's fraction, but keeps one digit: 1.50 is 1.5, and 1.0 is not 1.
func NumberText(number []byte) []byte {
	point := bytes.IndexByte(number, '.')
	if point < 0 || bytes.ContainsAny(number, "eE") {
		return number
	}
	return number[:max(len(bytes.TrimRight(number, "0")), min(point+2, len(number)))]
}
