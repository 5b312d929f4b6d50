package jsonpath

import "slices"

// compile returns a test of f, given the scopes whose elements are already chosen. Each other element is chosen as
// late as it can be, so that conditions on different arrays cost the sum of their lengths and not the product.
func (m *Matcher) compile(f *Filter, chosen []*scope) func() bool {
	switch f.Op {
	case All:
		return m.compileAll(f.Args, chosen)
	case Any:
		return m.compileAny(f.Args, chosen)
	case Missing:
		// It speaks of all the elements, so it walks scopes of its own and leaves the chosen ones alone.
		shared := m.root.children
		m.root.children = map[Slot]*scope{}
		present := m.compile(&Filter{Op: Present, Path: f.Path}, []*scope{m.root})
		m.root.children = shared
		return func() bool { return !present() }
	}
	at := m.locate(f.Path)
	return m.forSome(openScopes(at.scope, chosen), func() bool {
		m.work--
		return m.tester.Passes(f, at.value())
	})
}

// compileAny puts the conditions that look into just one array into one loop over it.
func (m *Matcher) compileAny(args []*Filter, chosen []*scope) func() bool {
	var tests []func() bool
	var arrays []*scope
	within := map[*scope][]*Filter{}
	for _, arg := range args {
		choices := m.appendChoices(nil, arg, chosen)
		if len(choices) != 1 {
			tests = append(tests, m.compile(arg, chosen))
			continue
		}
		if within[choices[0]] == nil {
			arrays = append(arrays, choices[0])
		}
		within[choices[0]] = append(within[choices[0]], arg)
	}
	for _, s := range arrays {
		tests = append(tests, m.forSome([]*scope{s}, m.compileAny(within[s], append(slices.Clip(chosen), s))))
	}
	return untilOneIs(true, tests)
}

// compileAll puts the conditions that are tied by shared arrays into one loop, and leaves the others outside it.
func (m *Matcher) compileAll(args []*Filter, chosen []*scope) func() bool {
	var plain, looping []func() bool
	for _, group := range m.tiedGroups(args, chosen) {
		switch {
		case len(group.scopes) == 0:
			plain = append(plain, m.compile(group.filters[0], chosen))
		case len(group.filters) == 1:
			looping = append(looping, m.compile(group.filters[0], chosen))
		default:
			inner := m.compileAll(group.filters, append(slices.Clip(chosen), group.shared))
			looping = append(looping, m.forSome([]*scope{group.shared}, inner))
		}
	}
	return untilOneIs(false, append(plain, looping...))
}

type tiedGroup struct {
	filters []*Filter
	scopes  []*scope // the outermost ones in which they still have a choice
	shared  *scope   // one that at least two of them have
}

func (m *Matcher) tiedGroups(args []*Filter, chosen []*scope) []*tiedGroup {
	var groups []*tiedGroup
	owners := map[*scope]*tiedGroup{}
	for _, arg := range args {
		group := &tiedGroup{filters: []*Filter{arg}, scopes: m.appendChoices(nil, arg, chosen)}
		groups = append(groups, group)
		for _, s := range group.scopes {
			owner := owners[s]
			if owner == nil {
				continue
			}
			if owner != group {
				owner.filters, group.filters = append(owner.filters, group.filters...), nil
				for _, other := range group.scopes {
					if !slices.Contains(owner.scopes, other) {
						owner.scopes = append(owner.scopes, other)
					}
					if owners[other] == group {
						owners[other] = owner
					}
				}
			}
			group, owner.shared = owner, s
		}
		for _, s := range group.scopes {
			owners[s] = group
		}
	}
	return slices.DeleteFunc(groups, func(g *tiedGroup) bool { return g.filters == nil })
}

// appendChoices appends the outermost scopes that f reads and in which no element is chosen yet.
func (m *Matcher) appendChoices(dst []*scope, f *Filter, chosen []*scope) []*scope {
	for _, arg := range f.Args {
		dst = m.appendChoices(dst, arg, chosen)
	}
	if f.Path == nil || f.Op == Missing {
		return dst
	}
	if open := openScopes(m.locate(f.Path).scope, chosen); len(open) > 0 && !slices.Contains(dst, open[0]) {
		dst = append(dst, open[0])
	}
	return dst
}

func openScopes(innermost *scope, chosen []*scope) []*scope {
	return slices.DeleteFunc(innermost.lineage(), func(s *scope) bool { return slices.Contains(chosen, s) })
}

// untilOneIs is OR for a decisive true, and AND for a decisive false.
func untilOneIs(decisive bool, tests []func() bool) func() bool {
	return func() bool {
		for _, test := range tests {
			if test() == decisive {
				return decisive
			}
		}
		return !decisive
	}
}
