package propose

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

// TableName returns name itself if a table can have it.
func TableName(name string) string {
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
