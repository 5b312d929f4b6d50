package sql

import "slices"

const (
	mostGroupingSets = 4096 // a CUBE of twelve keys
	mostGroupingKeys = 256  // over all sets of one GROUP BY
)

// A grouping reads one GROUP BY. Each of its elements stands for a list of sets, and they multiply.
type grouping struct {
	*parser
	keys    []Expr
	places  map[string]int // in keys, by the key's text
	hasSets bool
}

// groupBy reads what follows GROUP BY. Keys that are spelt alike are listed once.
func (p *parser) groupBy() (keys []Expr, sets [][]int) {
	g := grouping{parser: p, places: map[string]int{}}
	var plain [][]int
	product := [][]int{{}}
	for more := true; more; more = p.accept(",") {
		if g.atSets() {
			product = g.multiply(product, g.element())
		} else {
			plain = append(plain, g.unit())
		}
	}
	common := [][]int{slices.Concat(plain...)}
	switch {
	case !g.hasSets && p.acceptAll("WITH", "ROLLUP"):
		common = g.rollup(plain)
	case !g.hasSets && p.acceptAll("WITH", "CUBE"):
		common = g.cube(plain)
	case !g.hasSets && len(g.keys) > 0:
		return g.keys, nil
	}
	return g.keys, g.multiply(product, common)
}

func (g *grouping) atSets() bool {
	return g.token.is("GROUPING") && g.peek().is("SETS") || (g.token.is("ROLLUP") || g.token.is("CUBE")) && g.peek().is("(")
}

func (g *grouping) element() (sets [][]int) {
	if !g.atSets() {
		return [][]int{g.unit()}
	}
	g.hasSets = true
	word := g.advance()
	g.accept("SETS")
	g.expect("(")
	g.descend()
	switch {
	case word.is("ROLLUP"):
		sets = g.rollup(commaList(g.parser, g.unit))
	case word.is("CUBE"):
		sets = g.cube(commaList(g.parser, g.unit))
	default:
		for more := true; more && g.fits(len(sets)); more = g.accept(",") {
			sets = append(sets, g.element()...)
		}
	}
	g.depth--
	g.expect(")")
	return sets
}

// unit reads one key, or any number in parentheses, and returns their places.
func (g *grouping) unit() []int {
	if g.acceptAll("(", ")") {
		return nil
	}
	var places []int
	for _, key := range RowFields(g.expr()) {
		if g.err != nil {
			break
		}
		text := g.text[key.Span().From:key.Span().To]
		if _, known := g.places[text]; !known {
			g.places[text] = len(g.keys)
			g.keys = append(g.keys, key)
		}
		places = append(places, g.places[text])
	}
	return union(places, nil)
}

func (g *grouping) rollup(units [][]int) [][]int {
	if !g.fits(len(units) + 1) {
		return nil
	}
	sets := [][]int{{}}
	for i, unit := range units {
		sets = append(sets, union(sets[i], unit))
	}
	slices.Reverse(sets)
	return sets
}

func (g *grouping) cube(units [][]int) [][]int {
	sets := [][]int{{}}
	for _, unit := range units {
		sets = g.multiply(sets, [][]int{unit, nil})
	}
	return sets
}

func (g *grouping) multiply(left, right [][]int) [][]int {
	if !g.fits(len(left) * len(right)) {
		return nil
	}
	var sets [][]int
	for _, a := range left {
		for _, b := range right {
			sets = append(sets, union(a, b))
		}
	}
	return sets
}

func (g *grouping) fits(sets int) bool {
	if sets > mostGroupingSets || len(g.keys) > mostGroupingKeys {
		g.fail(g.previous.span, "GROUP BY can have at most %d grouping sets, over at most %d keys", mostGroupingSets, mostGroupingKeys)
	}
	return g.err == nil
}

// union returns the places in a or b, rising.
func union(a, b []int) []int {
	both := append(append([]int{}, a...), b...)
	slices.Sort(both)
	return slices.Compact(both)
}
