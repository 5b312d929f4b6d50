package jsonpath

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ohler55/ojg/jp"
	"github.com/ohler55/ojg/oj"
)

// maxMatchBytes bounds what a path may match: each descent can multiply a document's size by its depth.
const maxMatchBytes = 256 << 20

// Resolve takes the raw value that Steps leads to, or nil, and returns what the whole path gives.
func (p *Path) Resolve(start []byte) ([]byte, error) {
	if p.IsPlain() {
		return start, nil
	}
	r := resolver{root: start, budget: maxMatchBytes + 2*len(start)}
	if start != nil {
		r.match(start, p.rest, false)
	}
	if r.budget < 0 {
		return nil, fmt.Errorf("the JSON path %q matches more than %d MiB", p.text, maxMatchBytes>>20)
	}
	if p.length {
		for i, value := range r.matches {
			r.matches[i] = lengthOf(value)
		}
	}
	if p.definite {
		if len(r.matches) == 0 {
			return nil, nil
		}
		return r.matches[0], nil
	}
	list := []byte{'['}
	for i, value := range r.matches {
		if i > 0 {
			list = append(list, ',')
		}
		list = Compact(list, value)
	}
	return append(list, ']'), nil
}

// Locate validates doc and returns the path to each value that p matches, in no order.
func (p *Path) Locate(doc []byte) ([]jp.Expr, error) {
	const mostRepeated = 1 << 20
	if err := Validate(doc); err != nil {
		return nil, err
	}
	most := 0 // all
	if p.multiplies() {
		// ojg has no bound on its work, so the search that has one goes first.
		if _, err := p.Find(doc); err != nil {
			return nil, err
		}
		most = mostRepeated + 1
	}
	tree, err := oj.Parse(doc)
	if err != nil {
		return nil, err
	}
	found := p.expr().Locate(tree, most)
	if most > 0 && len(found) >= most {
		return nil, fmt.Errorf("the JSON path %q matches more than %d values", p.text, mostRepeated)
	}
	return found, nil
}

// multiplies reports whether the path has several fragments that can each lead to one value more than once.
func (p *Path) multiplies() bool {
	count := 0
	for _, frag := range p.rest {
		switch frag.(type) {
		case jp.Descent, jp.Union:
			count++
		}
	}
	return count > 1
}

func lengthOf(raw []byte) []byte {
	if !IsArray(raw) && !IsObject(raw) {
		return []byte("null")
	}
	return strconv.AppendInt(nil, int64(len(children(raw))), 10)
}

// children returns the elements of an array, or the values of an object in which the last of equal keys wins.
func children(raw []byte) (values [][]byte) {
	places := map[string]int{}
	for name, value := range Members(raw) {
		if name != nil {
			key := string(Unquote(nil, name))
			if at, repeated := places[key]; repeated {
				values[at] = value
				continue
			}
			places[key] = len(values)
		}
		values = append(values, value)
	}
	return values
}

// A resolver collects the matches of one path in one document, in the document's order.
type resolver struct {
	root    []byte
	tree    any // root parsed, once a filter has asked for it
	matches [][]byte
	budget  int
}

func (r *resolver) match(value []byte, frags jp.Expr, descending bool) {
	if r.budget < 0 {
		return
	}
	if len(frags) == 0 {
		r.matches, r.budget = append(r.matches, value), r.budget-len(value)-24
		return
	}
	if _, ok := frags[0].(jp.Descent); !ok {
		for _, child := range r.pick(value, frags[0], descending) {
			r.match(child, frags[1:], false)
		}
		return
	}
	if descending {
		r.budget -= len(value) / 16 // rereading costs time even where nothing matches
	}
	r.match(value, frags[1:], true)
	for _, child := range children(value) {
		if IsObject(child) || IsArray(child) {
			r.match(child, frags, true)
		}
	}
}

// pick returns what one fragment selects from a value.
func (r *resolver) pick(value []byte, frag jp.Frag, descending bool) (picked [][]byte) {
	switch f := frag.(type) {
	case jp.Child:
		if member := Member(value, string(f)); member != nil {
			return [][]byte{member}
		}
	case jp.Wildcard:
		return children(value)
	case jp.Union:
		for _, choice := range f {
			// Unions multiply as descents do: [0,0][0,0] visits one value four times.
			if r.budget -= len(value)/16 + 16; r.budget < 0 {
				return nil
			}
			switch c := choice.(type) {
			case string:
				picked = append(picked, r.pick(value, jp.Child(c), false)...)
			case int64:
				picked = append(picked, r.pick(value, jp.Nth(c), false)...)
			}
		}
	case *jp.Filter:
		// As in Jayway, a filter tests an object itself, and an array's elements. A descent reaches those anyway.
		if IsObject(value) {
			picked = [][]byte{value}
		} else if !descending {
			picked = children(value)
		}
		return slices.DeleteFunc(picked, func(candidate []byte) bool { return !r.passes(candidate, f) })
	default:
		if !IsArray(value) {
			return nil
		}
		var elements []any
		for _, element := range Members(value) {
			elements = append(elements, &element)
		}
		for _, element := range (jp.Expr{frag}).Get(elements) {
			picked = append(picked, *element.(*[]byte))
		}
	}
	return picked
}

func readsRoot(filter *jp.Filter) bool { return strings.Contains(filter.String(), "$") }

func (r *resolver) passes(candidate []byte, filter *jp.Filter) bool {
	parsed, err := oj.Parse(candidate)
	if err != nil {
		return false
	}
	if r.tree == nil && readsRoot(filter) {
		r.tree, _ = oj.Parse(r.root) // it has been validated
	}
	// ojg resolves $ against the value that Get starts from, so a first step leaps from there to the candidate.
	return len(jp.Expr{&jp.Proc{Procedure: leap{[]any{parsed}}}, filter}.Get(r.tree)) > 0
}

// A leap is a step of a path that leads from anywhere to one value.
type leap struct{ to any }

func (l leap) Get(any) []any { return []any{l.to} }

func (l leap) First(any) any { return l.to }
