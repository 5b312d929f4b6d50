package mirror

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var (
	notInName   = regexp.MustCompile(`^[^\pL\pN]+|[^\pL\pM\pN]+`)
	allowedName = regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN_-]*$`)
	typeSuffix  = regexp.MustCompile(`(?i)_(realtime|offline)$`)
	// A column of such a name would be a virtual or a derived one.
	specialColumn = regexp.MustCompile(`^\$|.__(KEYS|VALUES)$`)
)

// longestName leaves room for a suffix in the 200 bytes of a table's name.
const longestName = 190

func plainName(name, fallback string) string {
	name = strings.Trim(notInName.ReplaceAllString(name, "_"), "_")
	return cmp.Or(strings.ToValidUTF8(name[:min(len(name), longestName)], ""), fallback)
}

// tableName returns name itself if a table can have it.
func tableName(name string) string {
	if !allowedName.MatchString(name) || strings.Contains(name, "__") || len(name) > longestName {
		name = plainName(name, "unnamed")
	}
	if typeSuffix.MatchString(name) {
		name += "_table"
	}
	return name
}

func isColumnName(name string) bool {
	return !specialColumn.MatchString(name) && !strings.ContainsFunc(name, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) })
}

// columnNames returns a column's name for each field: its own if that is allowed, and not taken in any letter case.
func columnNames(fields []string) map[string]string {
	names, taken := map[string]string{}, map[string]bool{}
	for _, field := range fields {
		// The lower-case spelling keeps its name, since a transform that reads "source" or "op" gets the envelope's.
		lower := strings.ToLower(field)
		if isColumnName(field) && !taken[lower] && (field == lower || !slices.Contains(fields, lower)) {
			names[field], taken[lower] = field, true
		}
	}
	for _, field := range fields {
		if _, named := names[field]; named {
			continue
		}
		base := plainName(field, "column")
		name := base
		for n := 2; taken[strings.ToLower(name)]; n++ {
			name = fmt.Sprintf("%s_%d", base, n)
		}
		names[field], taken[strings.ToLower(name)] = name, true
	}
	return names
}

// columnGlob returns what a pattern says of one topic's fields. A pattern is COLUMN or TABLE.COLUMN, where TABLE is
// the table's name or any end of its topic's, so that Debezium's public.customers.email works too.
func columnGlob(pattern string, topic *Topic) (glob string, applies bool) {
	pattern = strings.ToLower(strings.TrimSpace(pattern))
	dot := strings.LastIndex(pattern, ".")
	if dot < 0 {
		return pattern, true
	}
	names := []string{topic.Table.Name, topic.Table.source}
	for rest, more := topic.Name, true; more; _, rest, more = strings.Cut(rest, ".") {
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
func matchesColumn(pattern string, topic *Topic, field string) bool {
	glob, applies := columnGlob(pattern, topic)
	return strings.EqualFold(pattern, field) || applies && matches(glob, strings.ToLower(field))
}
