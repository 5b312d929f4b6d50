package sql

func (p *parser) namedWindows() []NamedWindow {
	if !p.accept("WINDOW") {
		return nil
	}
	return commaList(p, func() NamedWindow {
		name := p.placedName("a window name")
		p.expect("AS")
		return NamedWindow{Name: name, Window: p.window()}
	})
}

// window reads a window's name, or its definition in parentheses.
func (p *parser) window() *Window {
	from, w := p.token.span.From, &Window{}
	if !p.accept("(") {
		w.Base = p.placedName("a window name")
		w.Span = w.Base.Span
		return w
	}
	if p.token.isName() && !p.token.is("PARTITION") && !p.token.isAny(frameWords) && !p.peek().is("BY") {
		w.Base = p.placedName("a window name")
	}
	if p.accept("PARTITION") {
		p.expect("BY")
		w.PartitionBy = p.exprs()
	}
	w.OrderBy = p.orderBy()
	if p.err == nil {
		p.steps.addWindow(p.text[from:p.previous.span.To])
	}
	if p.token.isAny(frameWords) {
		w.Frame = p.frame()
	}
	p.expect(")")
	w.Span = p.since(from)
	return w
}

func (p *parser) frame() *Frame {
	word := p.advance()
	frame := &Frame{To: FrameBound{Kind: CurrentRow}}
	switch {
	case word.is("RANGE"):
		frame.Unit = Range
	case word.is("GROUPS"):
		frame.Unit = Groups
	}
	between := p.accept("BETWEEN")
	frame.From = p.frameBound(frame.Unit)
	if between {
		p.expect("AND")
		frame.To = p.frameBound(frame.Unit)
	}
	if p.accept("EXCLUDE") {
		frame.Exclude = p.exclusion()
	}
	frame.Span = p.since(word.span.From)
	if frame.From.Kind > frame.To.Kind || frame.From.Kind == UnboundedFollowing || frame.To.Kind == UnboundedPreceding {
		p.fail(frame.Span, "this frame starts after its end")
	}
	return frame
}

func (p *parser) frameBound(unit FrameUnit) FrameBound {
	switch {
	case p.acceptAll("CURRENT", "ROW"):
		return FrameBound{Kind: CurrentRow}
	case p.acceptAll("UNBOUNDED", "PRECEDING"):
		return FrameBound{Kind: UnboundedPreceding}
	case p.acceptAll("UNBOUNDED", "FOLLOWING"):
		return FrameBound{Kind: UnboundedFollowing}
	}
	bound := FrameBound{Kind: Preceding, Offset: p.exprAbove(precPredicate)}
	if span, ok := p.takeInterval(bound.Offset); ok {
		if unit != Range {
			p.fail(bound.Offset.Span(), "only a RANGE frame can be measured in time")
		}
		bound.Offset = p.milliseconds(bound.Offset.Span(), span)
	}
	if p.accept("FOLLOWING") {
		bound.Kind = Following
	} else if !p.accept("PRECEDING") {
		p.expected("PRECEDING or FOLLOWING")
	}
	return bound
}

func (p *parser) exclusion() Exclusion {
	switch {
	case p.acceptAll("CURRENT", "ROW"):
		return ExcludeCurrentRow
	case p.accept("GROUP"):
		return ExcludeGroup
	case p.accept("TIES"):
		return ExcludeTies
	case !p.acceptAll("NO", "OTHERS"):
		p.expected("CURRENT ROW, GROUP, TIES or NO OTHERS")
	}
	return ExcludeNone
}
