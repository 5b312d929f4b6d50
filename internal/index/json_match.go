package index

import (
	"errors"
	"slices"

	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/vector"
)

var errMisfit = errors.New("a JSON index is malformed: a path's values do not fit its arrays")

// A Match answers a JSON_MATCH filter from the Paths that it reads, without the documents. It serves one goroutine.
type Match struct {
	// Patterns are the paths that Keep needs.
	Patterns []jsonpath.Pattern
	// Exact is false if conditions are tied through several or nested arrays. Keep may then leave rows that do not match.
	Exact bool

	root  *test
	paths []*Path

	tester   jsonpath.Tester
	reader   column.Reader
	accepted []bool
	picks    []uint32
}

// A test narrows a mask: of rows, or below a someElement, of one array's elements.
type test struct {
	op     testOp
	args   []*test
	filter *jsonpath.Filter // of a leaf
	path   int              // of a leaf, and of someElement's first leaf

	tried, passed column.Mask
}

type testOp uint8

const (
	leaf testOp = iota
	allOf
	anyOf
	not
	someElement
)

// NewMatch prepares a filter.
func NewMatch(filter *jsonpath.Filter) *Match {
	m := &Match{Exact: true}
	m.root = m.overRows(filter)
	return m
}

func (m *Match) overRows(f *jsonpath.Filter) *test {
	switch {
	case f.Op == jsonpath.Missing:
		return &test{op: not, args: []*test{m.overRows(&jsonpath.Filter{Op: jsonpath.Present, Path: f.Path})}}
	case len(f.Path) == 1:
		return m.overValues(f)
	case len(f.Path) > 1 || soleArray(f) != "":
		t := &test{op: someElement, args: []*test{m.overValues(f)}}
		t.path = t.args[0].path
		return t
	}
	t, args := &test{op: anyOf}, f.Args
	if f.Op == jsonpath.All {
		t.op, args = allOf, m.tieConditions(args)
	}
	for _, arg := range args {
		t.args = append(t.args, m.overRows(arg))
	}
	return t
}

// tieConditions joins the operands of an AND that must hold for the same element of one array.
func (m *Match) tieConditions(args []*jsonpath.Filter) (tied []*jsonpath.Filter) {
	groups := map[string]*jsonpath.Filter{}
	for args = slices.Clone(args); len(args) > 0; args = args[1:] {
		switch arg, array := args[0], soleArray(args[0]); {
		case array == "" && arg.Op == jsonpath.All:
			args = append(args, arg.Args...)
		case array == "":
			tied = append(tied, arg)
		case groups[array] == nil:
			groups[array] = &jsonpath.Filter{Op: jsonpath.All, Args: []*jsonpath.Filter{arg}}
			tied = append(tied, groups[array])
		default:
			groups[array].Args = append(groups[array].Args, arg)
		}
	}
	readers := map[string]*jsonpath.Filter{}
	for _, arg := range tied {
		eachLeaf(arg, func(f *jsonpath.Filter) {
			if len(f.Path) > 1 {
				array := Key(f.Path[:1])
				m.Exact, readers[array] = m.Exact && (readers[array] == nil || readers[array] == arg), arg
			}
		})
	}
	return tied
}

// soleArray returns the Key of the array whose elements alone f looks at, with no further [*]; else "".
func soleArray(f *jsonpath.Filter) (array string) {
	sole := true
	eachLeaf(f, func(f *jsonpath.Filter) {
		key := Key(f.Path[:1])
		sole, array = sole && len(f.Path) == 2 && f.Op != jsonpath.Missing && (array == "" || array == key), key
	})
	if !sole {
		return ""
	}
	return array
}

func eachLeaf(f *jsonpath.Filter, visit func(*jsonpath.Filter)) {
	if f.Path != nil {
		visit(f)
	}
	for _, arg := range f.Args {
		eachLeaf(arg, visit)
	}
}

// overValues prepares a filter all of whose paths line up.
func (m *Match) overValues(f *jsonpath.Filter) *test {
	if f.Path != nil {
		key := Key(f.Path)
		at := slices.IndexFunc(m.Patterns, func(p jsonpath.Pattern) bool { return Key(p) == key })
		if at < 0 {
			at, m.Patterns = len(m.Patterns), append(m.Patterns, f.Path)
		}
		return &test{op: leaf, filter: f, path: at}
	}
	t := &test{op: anyOf}
	if f.Op == jsonpath.All {
		t.op = allOf
	}
	for _, arg := range f.Args {
		t.args = append(t.args, m.overValues(arg))
	}
	t.path = t.args[0].path
	return t
}

// Keep narrows a mask to the rows that match, given a Path for each of Patterns. It takes a document that is NULL or
// not JSON for an empty one.
func (m *Match) Keep(mask column.Mask, paths []*Path) error {
	for i, pattern := range m.Patterns {
		if (len(pattern) > 1) != (paths[i].firsts != nil) {
			return errMisfit
		}
	}
	m.paths = paths
	return m.keep(m.root, mask)
}

// linesUp reports whether every path below t has so many values.
func (m *Match) linesUp(t *test, values int) bool {
	return m.paths[t.path].Values.Rows() == values && !slices.ContainsFunc(t.args, func(arg *test) bool { return !m.linesUp(arg, values) })
}

func (m *Match) keep(t *test, mask column.Mask) (err error) {
	switch t.op {
	case leaf:
		return m.keepValues(t.filter, m.paths[t.path].Values, mask)
	case allOf:
		for i := 0; i < len(t.args) && err == nil; i++ {
			err = m.keep(t.args[i], mask)
		}
		return err
	case not:
		t.tried = append(t.tried[:0], mask...)
		err = m.keep(t.args[0], t.tried)
		mask.Remove(t.tried)
		return err
	default:
	}
	t.passed = vector.Resize(t.passed, len(mask))
	clear(t.passed)
	if t.op == someElement {
		path := m.paths[t.path]
		if !m.linesUp(t, path.Values.Rows()) {
			return errMisfit
		}
		t.tried = column.NewMask(t.tried, path.Values.Rows())
		err = m.keep(t.args[0], t.tried)
		path.addOwners(t.passed, t.tried)
	}
	for i := 0; t.op == anyOf && i < len(t.args) && err == nil; i++ {
		t.tried = append(t.tried[:0], mask...)
		t.tried.Remove(t.passed)
		err = m.keep(t.args[i], t.tried)
		t.passed.Include(t.tried)
	}
	mask.Keep(t.passed)
	return err
}

func (m *Match) keepValues(f *jsonpath.Filter, values *column.Chunk, mask column.Mask) error {
	if dict := values.Dictionary(); dict != nil && dict.Len() <= mask.Count() {
		m.accepted = vector.Resize(m.accepted, dict.Len())
		for entry := range m.accepted {
			m.accepted[entry] = !dict.IsNull(entry) && m.tester.Passes(f, dict.Bytes(entry))
		}
		values.KeepEntries(mask, m.accepted)
		return nil
	}
	for first, span := range mask.Spans() {
		m.picks = span.Picks(m.picks, first)
		batch, err := m.reader.Read(values, column.Pick(m.picks))
		if err != nil {
			return err
		}
		for i, at := range m.picks {
			if batch.IsNull(i) || !m.tester.Passes(f, batch.Bytes(i)) {
				mask[at/64] &^= 1 << (at % 64)
			}
		}
	}
	return nil
}
