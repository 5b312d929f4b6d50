package sql

// sources reads what follows FROM. A comma binds more loosely than JOIN.
func (p *parser) sources() Source {
	defer p.measureApart()()
	left := p.joined()
	for p.token.is(",") {
		join := &Join{Left: left, Span: p.advance().span}
		if p.atLateral() { // it reads the sources to its left, so it joins them before anything else
			join.Right = p.source()
			left = p.joinsAfter(join)
		} else {
			join.Right = p.joined()
			left = join
		}
		p.deepen(1)
	}
	return left
}

func (p *parser) joined() Source {
	defer p.measureApart()()
	return p.joinsAfter(p.source())
}

func (p *parser) joinsAfter(left Source) Source {
	for p.atJoin() {
		join := p.join()
		join.Left = left
		left = join
		p.deepen(1)
	}
	return left
}

func (p *parser) atJoin() bool {
	return p.token.isAny(joinWords) || (p.token.is("SEMI") || p.token.is("ANTI")) && p.peek().is("JOIN")
}

func (p *parser) atLateral() bool {
	next := p.peek()
	return p.token.is("UNNEST") && next.is("(") || p.token.is("LATERAL") && (next.is("(") || next.is("UNNEST"))
}

// join reads a join but for its left side.
func (p *parser) join() *Join {
	from := p.token.span.From
	join := &Join{}
	cross := p.accept("CROSS")
	if !cross {
		join.Natural, join.AsOf = p.accept("NATURAL"), p.accept("ASOF")
		join.Kind = p.joinKind()
		join.AsOf = join.AsOf || p.accept("ASOF")
	}
	p.expect("JOIN")
	join.Span = p.since(from)
	if join.AsOf && (join.Natural || join.Kind != InnerJoin && join.Kind != LeftJoin) {
		p.fail(join.Span, "an ASOF join can only be an inner or a LEFT one, and not NATURAL")
	}
	lateral := p.atLateral()
	join.Right = p.source()
	if !cross && !join.Natural {
		p.joinCondition(join, lateral)
	}
	return join
}

func (p *parser) joinKind() JoinKind {
	kind := InnerJoin
	switch {
	case p.accept("INNER"):
		return kind
	case p.accept("LEFT"):
		kind = LeftJoin
	case p.accept("RIGHT"):
		kind = RightJoin
	case p.accept("FULL"):
		kind = FullJoin
	}
	switch {
	case kind <= LeftJoin && p.accept("SEMI"):
		return SemiJoin
	case kind <= LeftJoin && p.accept("ANTI"):
		return AntiJoin
	case kind != InnerJoin:
		p.accept("OUTER")
	}
	return kind
}

// joinCondition reads ON or USING. A lateral source can do without, since its own text ties it to the left.
func (p *parser) joinCondition(join *Join, lateral bool) {
	if p.atJoin() && !lateral { // a JOIN b JOIN c ON x ON y
		p.descend()
		join.Right = p.joinsAfter(join.Right)
		p.depth--
	}
	if join.AsOf {
		join.Match = p.clause("MATCH_CONDITION")
	}
	switch {
	case p.accept("ON"):
		join.On = p.expr()
	case p.accept("USING"):
		join.Using = p.columns()
	case join.Match == nil && !lateral:
		p.expected("ON or USING")
	}
	if join.AsOf && join.Match == nil {
		join.Match = p.clause("MATCH_CONDITION")
	}
}

// source reads one operand of a join.
func (p *parser) source() Source {
	lateral := p.atLateral() && p.accept("LATERAL")
	from := p.token.span.From
	if p.token.is("(") {
		return p.parenthesisedSource(lateral)
	}
	if p.acceptAll("UNNEST", "(") {
		unnest := &Unnest{Lists: p.exprs()}
		p.expect(")")
		unnest.Ordinality = p.acceptAll("WITH", "ORDINALITY")
		unnest.Span = p.since(from)
		unnest.Alias = p.sourceAlias()
		return unnest
	}
	name := p.tableName("a table name")
	if p.token.is("(") {
		p.fail(name.Span, "the table function %s is not supported", name.Text)
	}
	p.noteRead(name)
	return &TableRef{Name: name.Text, Span: name.Span, Alias: p.sourceAlias()}
}

func (p *parser) parenthesisedSource(lateral bool) Source {
	defer p.measureApart()()
	from := p.advance().span.To
	if p.atQuery() {
		return &Derived{Query: p.nestedQuery(), Lateral: lateral, Alias: p.sourceAlias()}
	}
	p.descend()
	inner := p.sources()
	var q *Query
	if derived, ok := inner.(*Derived); ok && derived.Alias.Name.Text == "" {
		q = p.queryAfter(from, nil, derived.Query)
	}
	p.depth--
	span := p.since(from)
	p.expect(")")
	alias := p.sourceAlias()
	if q == nil && alias.Name.Text == "" {
		return inner
	}
	if q == nil {
		q = selectAll(inner, span)
	}
	p.deepen(1)
	return &Derived{Query: q, Lateral: lateral, Alias: alias}
}

func (p *parser) sourceAlias() Alias {
	if p.atJoin() || p.token.is("USING") || p.token.is("MATCH_CONDITION") {
		return Alias{}
	}
	name := p.alias()
	if name == "" {
		return Alias{}
	}
	return Alias{Name: Name{name, p.previous.span}, Columns: p.optionalColumns()}
}

// selectAll returns SELECT * FROM source.
func selectAll(source Source, span Span) *Query {
	s := &Select{Items: []SelectItem{{Expr: &Star{Node: Node{At: span}}}}, From: source, Span: span}
	return &Query{Body: s, Limit: -1, Span: span}
}
