package mirror

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/service/propose"
)

// choices applies the options' patterns to the fields of a topic's table.
func (o *Options) choices(m *Match) propose.Choices {
	c := propose.Choices{Name: m.Table.Name, Types: map[string]string{}}
	for _, pattern := range o.Exclude {
		if glob, applies := columnGlob(pattern, m); applies && glob != "" {
			c.ExcludedLater = append(c.ExcludedLater, glob)
		}
	}
	for _, field := range m.Table.fields {
		if slices.ContainsFunc(o.Exclude, func(pattern string) bool { return matchesColumn(pattern, m, field) }) {
			c.Excluded = append(c.Excluded, field)
			continue
		}
		for _, setting := range o.ColumnTypes {
			if pattern, choice, _ := strings.Cut(setting, "="); matchesColumn(pattern, m, field) {
				c.Types[field] = choice
			}
		}
	}
	return c
}

// columnGlob returns what a pattern says of one topic's fields. A pattern is COLUMN or TABLE.COLUMN, where TABLE is
// the table's name or any end of its topic's, so that Debezium's public.customers.email works too.
func columnGlob(pattern string, m *Match) (glob string, applies bool) {
	pattern = strings.ToLower(strings.TrimSpace(pattern))
	dot := strings.LastIndex(pattern, ".")
	if dot < 0 {
		return pattern, true
	}
	names := []string{m.Table.Name, m.Table.source}
	for rest, more := m.Name, true; more; _, rest, more = strings.Cut(rest, ".") {
		names = append(names, rest)
	}
	for _, name := range names {
		if matches(pattern[:dot], strings.ToLower(name)) {
			return pattern[dot+1:], true
		}
	}
	return "", false
}

// matchesColumn ignores letter case, as columns do.
func matchesColumn(pattern string, m *Match, field string) bool {
	glob, applies := columnGlob(pattern, m)
	return strings.EqualFold(pattern, field) || applies && matches(glob, strings.ToLower(field))
}

func warnOfLists(m *Match) {
	var lists []string
	for _, c := range m.Table.Columns {
		if c.Type.IsList() {
			lists = append(lists, c.Field)
		}
	}
	if name := m.Table.Name; len(lists) > 0 {
		m.warn("null elements are dropped from the arrays in %s; to keep them, create the table with --column-type %s",
			strings.Join(lists, ", "), shellQuoted(name+"."+strings.Join(lists, "=JSON,"+name+".")+"=JSON"))
	}
}

// suggestTypes leaves the decision to someone who can see the source.
func suggestTypes(m *Match, s *propose.Survey) {
	var settings, choices []string
	for _, likely := range m.Table.Suggestions {
		choices = append(choices, m.Table.Name+"."+likely.Column.Field+"="+likely.Choice)
		if _, isEncoding := propose.ParseType(likely.Choice); isEncoding {
			settings = append(settings, fmt.Sprintf("%q: %q", likely.Column.Field, likely.Choice))
		}
	}
	if s.Untyped() && (len(settings) > 0 || !m.Table.retyped) {
		example := `such as "columnTypes": {"price": "decimal(2)"}`
		if len(settings) > 0 {
			example = `probably "columnTypes": {` + strings.Join(settings, ", ") + "}"
		}
		m.warn("its messages have no schemas, so decimals and times cannot be known, and stay as they are sent. "+
			"To decode them the table needs %s, which --column-type writes", example)
	}
	if len(choices) > 0 {
		m.warn("these types look likely: --column-type %s. To change a table's types, first delete it and its schema",
			shellQuoted(strings.Join(choices, ",")))
	}
}

func shellQuoted(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
