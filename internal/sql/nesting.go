package sql

// Two things are held to the nesting limit. The depth is the parser's own recursion. The height is that of the tree,
// and of the plan that will be made of it: a chain such as a+b+c, a list of joins, or entries of WITH that read
// one another are read by a loop, yet later stages recurse as deep as the chain is long.

// descend enters one level of recursion, which the caller leaves with p.depth--.
// Past the limit the text seems to end, and so does the recursion.
func (p *parser) descend() {
	if p.depth > p.maxDepth {
		p.tooDeep(p.token.span)
	}
	p.depth++
}

// measureApart makes p.tallest the height of only what is read from now on, until the result is called.
func (p *parser) measureApart() (done func()) {
	outer := p.tallest
	p.tallest = 0
	return func() { p.tallest = max(p.tallest, outer) }
}

// reach notes that something of the given height has been read.
func (p *parser) reach(height int) {
	if p.tallest = max(p.tallest, height); height > p.maxDepth {
		p.tooDeep(p.previous.span)
	}
}

// deepen puts levels on top of what is being measured.
func (p *parser) deepen(levels int) { p.reach(p.tallest + levels) }

// finish gives a new expression its span and height.
func (p *parser) finish(e Expr, from int) Expr {
	if p.err != nil {
		return e
	}
	node := e.place()
	node.At = p.since(from)
	Walk(e, func(child Expr) bool {
		if child != e {
			node.height = max(node.height, child.place().height+1)
		}
		return child == e
	})
	p.reach(node.height)
	return e
}

func (p *parser) tooDeep(at Span) {
	p.fail(at, "the query is nested deeper than the limit of %d levels; flatten it, or raise --max-sql-nesting", p.maxDepth)
}

// selectSteps counts the parts of a SELECT that stand side by side in its text, but on top of each other in its plan.
type selectSteps struct {
	subqueries int
	windows    map[string]bool // by their text, up to the frame
}

func (s *selectSteps) addWindow(text string) {
	if s.windows == nil {
		s.windows = map[string]bool{}
	}
	s.windows[text] = true
}

func (s *selectSteps) count() int { return s.subqueries + len(s.windows) }
