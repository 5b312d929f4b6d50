package sql

func (p *parser) statement() *Statement {
	settings := p.settings()
	statement := &Statement{Command: p.command()}
	for p.accept("OPTION") {
		p.expect("(")
		statement.Options = append(statement.Options, commaList(p, p.option)...)
		p.expect(")")
	}
	if p.token.is(";") {
		settings = append(settings, p.settings()...)
		if p.atQuery() || p.token.isAny(commandWords) {
			p.fail(p.token.span, "a request can hold only one query")
		}
	}
	if p.token.kind != endToken {
		p.expected("the end of the query")
	}
	statement.Options = append(statement.Options, settings...)
	return statement
}

// settings reads any number of SET statements and semicolons.
func (p *parser) settings() []Option {
	var options []Option
	for {
		switch {
		case p.accept(";"):
		case p.accept("SET"):
			options = append(options, p.option())
			if p.token.kind != endToken {
				p.expect(";")
			}
		default:
			return options
		}
	}
}

func (p *parser) option() Option {
	var option Option
	if p.token.kind == stringToken {
		option.Key = p.advance().text
	} else {
		option.Key = p.dottedName("an option's name")
	}
	p.expect("=")
	if p.accept("-") {
		option.Value = "-"
	}
	if p.token.kind == endToken || p.token.kind == symbolToken {
		p.expected("an option's value")
	}
	option.Value += p.advance().text
	return option
}

func (p *parser) command() Command {
	switch {
	case p.accept("EXPLAIN"):
		return p.explain()
	case p.accept("SHOW"):
		p.expect("TABLES")
		return &ShowTables{Limit: p.appendedLimit()}
	case p.accept("DESCRIBE") || p.accept("DESC"):
		if p.peek().isName() && !p.peek().is("OPTION") {
			p.accept("TABLE")
		}
		name := p.tableName("a table name")
		return &Describe{Table: &TableRef{Name: name.Text, Span: name.Span}, Limit: p.appendedLimit()}
	case p.accept("CREATE"):
		return p.createView()
	case p.accept("DROP"):
		drop := &DropView{Materialized: p.expectView(), IfExists: p.acceptAll("IF", "EXISTS")}
		drop.Name = p.tableName("a view name")
		p.appendedLimit()
		return drop
	}
	return p.query()
}

// appendedLimit reads the LIMIT that Pinot's JDBC driver puts after any statement. Without one it returns -1.
func (p *parser) appendedLimit() int64 {
	if !p.accept("LIMIT") {
		return -1
	}
	return p.count()
}

// explain reads what follows EXPLAIN. Calcite's levels of detail are accepted, and all give the one plan there is.
func (p *parser) explain() Command {
	explain := &Explain{Analyze: p.accept("ANALYZE")}
	p.accept("IMPLEMENTATION")
	if p.accept("PLAN") {
		if p.accept("INCLUDING") || p.accept("EXCLUDING") {
			p.accept("ALL")
			p.expect("ATTRIBUTES")
		}
		if (p.accept("WITH") || p.accept("WITHOUT")) && !p.accept("TYPE") {
			p.expect("IMPLEMENTATION")
		}
		if p.accept("AS") && !p.accept("TEXT") {
			p.unsupported("a plan in any format but TEXT")
		}
		p.expect("FOR")
	}
	explain.Query = p.query()
	return explain
}

func (p *parser) createView() Command {
	view := &CreateView{Replace: p.acceptAll("OR", "REPLACE")}
	view.Materialized = p.expectView()
	view.IfNotExists = p.acceptAll("IF", "NOT", "EXISTS")
	if view.Replace && view.IfNotExists {
		p.fail(p.previous.span, "OR REPLACE and IF NOT EXISTS cannot stand together")
	}
	view.Name = p.tableName("a view name")
	view.Columns = p.optionalColumns()
	p.expect("AS")
	view.Query = p.query()
	return view
}

func (p *parser) expectView() (materialized bool) {
	if p.token.is("TABLE") {
		p.failWithHint(p.token.span, "use the /tables routes", "SQL cannot create or drop a table")
	}
	materialized = p.accept("MATERIALIZED")
	p.expect("VIEW")
	return materialized
}
