package verify

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/checksum"
	"github.com/gamay-db/gamay/internal/pg"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/vector"
)

// A plan says what is compared.
type plan struct {
	def    *schema.Definition
	origin *origin
	pairs  []*pair // the key's first, in the order of the source's index
	keys   int     // how many those are

	skipped  []Skipped
	notes    []string
	unmended error // why a row that is read from the source would not give all of a column's values
}

// A pair is a column, and the source's column that it copies.
type pair struct {
	*schema.Column
	reading
	from       *pg.Column
	sourceType sourceType
	encoding
	candidates []encoding // until they are calibrated
}

func newPlan(def *schema.Definition, o *origin) (*plan, error) {
	p := &plan{def: def, origin: o}
	read := map[*pg.Column]bool{}
	for i := range def.Columns {
		c := &pair{Column: &def.Columns[i]}
		reason := p.match(c)
		switch read[c.from] = true; {
		case reason == "":
			p.pairs = append(p.pairs, c)
		case slices.Contains(def.Key, i):
			return nil, fmt.Errorf("the key column %s cannot be compared: %s", c.Name, reason)
		default:
			p.skip(c, reason)
		}
	}
	for i := range o.Columns {
		if !read[&o.Columns[i]] {
			p.skipped = append(p.skipped, Skipped{o.String() + "." + o.Columns[i].Name, "no column copies it"})
		}
	}
	for _, name := range o.Generated {
		if !slices.ContainsFunc(p.skipped, func(s Skipped) bool { return strings.EqualFold(s.Column, name) }) {
			p.skipped = append(p.skipped, Skipped{o.String() + "." + name, generatedReason})
		}
	}
	return p, p.putKeyFirst()
}

const generatedReason = "it is generated, and so is not in PostgreSQL's log"

// match finds a column's source and its encodings, or returns why there are none.
func (p *plan) match(c *pair) (reason string) {
	var isField bool
	if c.reading, isField = readingOf(p.def, c.Column); !isField {
		return "a transform computes it"
	}
	if c.from = p.origin.column(c.field); c.from == nil {
		if slices.ContainsFunc(p.origin.Generated, func(name string) bool { return strings.EqualFold(name, c.field) }) {
			return generatedReason
		}
		return "the source has no such column"
	}
	c.sourceType = p.origin.types[c.from.Number]
	switch encodings := encodingsOf(c.sourceType, c.Type, p.def.Postgres != nil); {
	case len(encodings) == 0:
		return fmt.Sprintf("there is no rule for %s as %s", c.sourceType.Declared, c.Type)
	case c.isCut() && (c.Type != vector.String || c.Overflow != schema.OverflowTrim):
		return "its maxLength changes long values"
	case encodings[0].name != "":
		c.candidates = encodings
	default:
		c.encoding = encodings[0]
	}
	return ""
}

func (p *plan) skip(c *pair, reason string) {
	if p.skipped = append(p.skipped, Skipped{c.Name, reason}); c.from != nil {
		p.unmended = fmt.Errorf("column %s is not compared, since %s", c.Name, reason)
	}
}

func (p *plan) putKeyFirst() error {
	var key, rest []*pair
	var names []string
	for _, c := range p.pairs {
		if !slices.ContainsFunc(p.def.Key, func(i int) bool { return &p.def.Columns[i] == c.Column }) {
			rest = append(rest, c)
		} else if key, names = append(key, c), append(names, c.from.Name); c.back == "" || c.isCut() {
			return fmt.Errorf("the key column %s cannot be compared: its %s values cannot be looked up as %s", c.Name, c.Type, c.sourceType.Declared)
		}
	}
	for _, index := range p.origin.uniques {
		place := func(c *pair) int { return slices.Index(index, c.from.Number) }
		slices.SortFunc(key, func(a, b *pair) int { return place(a) - place(b) })
		if slices.EqualFunc(key, index, func(c *pair, number int16) bool { return c.from.Number == number }) {
			p.pairs, p.keys = slices.Concat(key, rest), len(key)
			return nil
		}
	}
	return fmt.Errorf("the key of %s is (%s), which in %s is neither the primary key nor a unique index of columns that are NOT NULL",
		p.def.Name, strings.Join(names, ", "), p.origin.Name)
}

func (p *plan) key() []*pair { return p.pairs[:p.keys] }

// hasWholeKey reports whether the key is one integer on both sides, whose remainder spares PostgreSQL a second hash.
func (p *plan) hasWholeKey() bool {
	return p.keys == 1 && p.pairs[0].Type.IsInteger() && p.pairs[0].sourceType.is("int2", "int4", "int8")
}

func (p *plan) sameOrder() bool {
	return !slices.ContainsFunc(p.key(), func(c *pair) bool { return !c.ordered })
}

func (c *pair) isCut() bool {
	t := c.Type.Elem()
	return c.MaxLength > 0 && (c.Overflow == schema.OverflowTrim || c.Overflow == schema.OverflowDefault) &&
		(t == vector.String || t == vector.JSON || t == vector.Bytes)
}

// stored returns SQL for what the column should hold, once its length and its default have had their say.
func (c *pair) stored(t template) string {
	sql := "(" + t.of(c.sourceName()) + `) COLLATE "C"`
	if c.isCut() {
		sql = fmt.Sprintf("left(%s, %d)", sql, c.MaxLength)
	}
	if c.Nullable {
		return sql
	}
	if c.Type.IsList() {
		sql = "nullif(" + sql + ", '[]')"
	}
	return "coalesce(" + sql + ", " + pg.Literal(string(checksum.AppendText(nil, vector.Of(c.Type, c.Default), 0))) + ")"
}

func (c *pair) sourceName() string { return "t." + pg.Quote(c.from.Name) }

// whyRowsLack returns the setting under which the table leaves out rows of its source, if it has one.
func (p *plan) whyRowsLack() string {
	switch {
	case p.def.Filter != "":
		return "filter"
	case p.def.Retention > 0:
		return "retention"
	case p.def.Upsert.DeleteColumn >= 0:
		return "deleteRecordColumn"
	}
	return ""
}

// whyRowsStay returns the setting under which the table keeps rows that its source has lost, if it has one.
func (p *plan) whyRowsStay() string {
	switch {
	case p.def.Debezium.IgnoreDeletes:
		return "deletes"
	case p.def.Debezium.IgnoreTruncates:
		return "truncates"
	}
	return ""
}

// checkRepair reports why events that are made from the source's rows could leave a row wrong.
func (p *plan) checkRepair() error {
	switch {
	case p.origin.standby:
		return errors.New("the source is a standby, whose rows may be older than the table's")
	case p.def.Upsert.Strategies != nil:
		return errors.New("a PARTIAL table would merge the source's row with the wrong one")
	case p.def.Upsert.ComparisonColumns != nil:
		return errors.New("its comparisonColumns, and not source positions, decide which version wins")
	case p.def.Debezium.Disabled || p.def.Flatten != nil:
		return errors.New("it does not read Debezium's events as they are")
	case p.unmended != nil:
		return p.unmended
	}
	return p.checkTransforms()
}
