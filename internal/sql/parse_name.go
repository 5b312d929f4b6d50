package sql

import "strings"

// name reads the name of a column, table or alias.
func (p *parser) name(what string) string {
	if !p.token.isName() {
		p.expected(what)
	}
	return p.advance().text
}

func (p *parser) placedName(what string) Name {
	span := p.token.span
	return Name{p.name(what), span}
}

func (p *parser) tableName(what string) Name {
	from := p.token.span.From
	text := p.dottedName(what)
	return Name{text, p.since(from)}
}

func (p *parser) dottedName(what string) string {
	parts := []string{p.name(what)}
	for p.accept(".") {
		parts = append(parts, p.nameAfterDot())
	}
	return strings.Join(parts, ".")
}

// nameAfterDot takes reserved words too, since nothing else can stand there.
func (p *parser) nameAfterDot() string {
	if p.token.kind == wordToken {
		return p.advance().text
	}
	return p.name("a name")
}

// columns reads a list of names in parentheses.
func (p *parser) columns() []Name {
	p.expect("(")
	names := commaList(p, func() Name { return p.placedName("a column name") })
	p.expect(")")
	return names
}

func (p *parser) optionalColumns() []Name {
	if !p.token.is("(") {
		return nil
	}
	return p.columns()
}
