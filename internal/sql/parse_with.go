package sql

import "strings"

// A withEntry is what the parser knows of an entry of WITH that is in scope.
type withEntry struct {
	height     int  // a query that reads the entry is that much taller
	unfinished bool // under RECURSIVE, while its own query is being read
}

// with reads WITH if that is next. Its entries stay in scope until forget.
func (p *parser) with() []CTE {
	if !p.accept("WITH") {
		return nil
	}
	recursive := p.peek().isName() && p.accept("RECURSIVE")
	return commaList(p, func() CTE { return p.cte(recursive) })
}

func (p *parser) cte(recursive bool) CTE {
	defer p.measureApart()()
	cte := CTE{Name: p.placedName("a query name"), Columns: p.optionalColumns()}
	p.expect("AS")
	if !p.acceptAll("NOT", "MATERIALIZED") {
		p.accept("MATERIALIZED")
	}
	p.expect("(")
	if recursive {
		p.declare(cte.Name, withEntry{unfinished: true})
	}
	cte.Query = p.nestedQuery()
	if recursive {
		p.forget([]CTE{cte})
	}
	p.declare(cte.Name, withEntry{height: p.tallest})
	return cte
}

func (p *parser) declare(name Name, entry withEntry) {
	if p.entries == nil {
		p.entries = map[string][]withEntry{}
	}
	key := strings.ToLower(name.Text)
	p.entries[key] = append(p.entries[key], entry)
}

func (p *parser) forget(with []CTE) {
	for _, cte := range with {
		key := strings.ToLower(cte.Name.Text)
		p.entries[key] = p.entries[key][:len(p.entries[key])-1]
	}
}

// noteRead accounts for a name in FROM, which may be that of an entry of WITH.
func (p *parser) noteRead(name Name) {
	shadowing := p.entries[strings.ToLower(name.Text)]
	if len(shadowing) == 0 {
		return
	}
	entry := shadowing[len(shadowing)-1]
	if entry.unfinished {
		p.fail(name.Span, "WITH RECURSIVE is not supported, and %q reads itself", name.Text)
	}
	p.reach(entry.height)
}
