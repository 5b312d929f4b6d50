package schema

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gamay-db/gamay/internal/schema/internal/document"
	"github.com/gamay-db/gamay/internal/vector"
)

func (t *Table) readIngestionConfig(config *document.Node) {
	first := map[string]string{}
	for _, item := range config.Get("transformConfigs").Items() {
		column, function := item.Get("columnName").Required(), item.Get("transformFunction").Required()
		if earlier, taken := first[column.Text()]; taken {
			column.Failf("column %s already has a transform, at %s", vector.Excerpt(column.Text()), earlier)
		}
		first[column.Text()] = item.Path()
		t.transforms = append(t.transforms, Transform{Column: column.Text(), Expression: function.Text(), ConfigKey: function.Path()})
	}
	t.filter = config.Get("filterConfig").Get("filterFunction").Text()
	t.continueOnError = config.Get("continueOnError").Bool(false)
	t.debezium = readDebezium(config.Get("debeziumConfig"))
	t.flatten = readFlatten(config.Get("complexTypeConfig"))
}

func readDebezium(config *document.Node) Debezium {
	d := Debezium{
		Disabled:        !config.Get("enabled").Bool(true),
		IgnoreDeletes:   config.Get("deletes").OneOf("apply", "ignore") == "ignore",
		IgnoreTruncates: config.Get("truncates").OneOf("apply", "ignore") == "ignore",
		AutoAddColumns:  config.Get("autoAddColumns").Bool(false),
		Placeholder:     DefaultPlaceholder,
	}
	if placeholder := config.Get("unavailableValuePlaceholder"); placeholder.Exists() {
		d.Placeholder = placeholder.Required().Text()
	}
	for _, item := range config.Get("excludeColumns").Items() {
		if _, err := path.Match(item.Required().Text(), ""); err != nil {
			item.Failf("expected a field's name, in which * stands for any text, found %s", vector.Excerpt(item.Text()))
		}
		d.ExcludeColumns = append(d.ExcludeColumns, strings.ToLower(item.Text()))
	}
	for _, member := range config.Get("columnTypes").Select("*") {
		if d.ColumnTypes == nil {
			d.ColumnTypes = map[string]FieldType{}
		}
		d.ColumnTypes[member.Key()] = readFieldType(member)
	}
	return d
}

var (
	// A decimal may give its precision first, as SQL does.
	fieldTypeSyntax = regexp.MustCompile(`^(?:(date|bytes|json)|decimal\((?:\d+,)?(-?\d{1,4})\)|(time|timestamp)\((s|ms|us|ns)\))$`)
	fieldTypeUnits  = map[string]time.Duration{"s": time.Second, "ms": time.Millisecond, "us": time.Microsecond, "ns": time.Nanosecond}
)

func readFieldType(n *document.Node) FieldType {
	parts := fieldTypeSyntax.FindStringSubmatch(strings.ToLower(strings.ReplaceAll(n.Text(), " ", "")))
	if parts == nil {
		n.Failf("expected decimal(SCALE), date, time(UNIT), timestamp(UNIT), bytes or json, with a UNIT of s, ms, us or ns, found %s",
			vector.Excerpt(n.Text()))
		return FieldType{}
	}
	scale, _ := strconv.Atoi(parts[2]) // 0 for the other kinds
	return FieldType{Kind: cmp.Or(parts[1], parts[3], KindDecimal), Scale: scale, Unit: fieldTypeUnits[parts[4]]}
}

func readFlatten(config *document.Node) *Flatten {
	if !config.Exists() {
		return nil
	}
	f := &Flatten{
		Delimiter: cmp.Or(config.Get("delimiter").Text(), "."),
		ToJSON:    cmp.Or(config.Get("collectionNotUnnestedToJson").OneOf("NONE", "NON_PRIMITIVE", "ALL"), "NON_PRIMITIVE"),
	}
	for _, item := range config.Get("fieldsToUnnest").Items() {
		if !slices.Contains(f.Unnest, item.Required().Text()) {
			f.Unnest = append(f.Unnest, item.Text())
		}
	}
	for _, member := range config.Get("prefixesToRename").Select("*") {
		if f.RenamePrefixes == nil {
			f.RenamePrefixes = map[string]string{}
		}
		f.RenamePrefixes[member.Key()] = member.Text()
	}
	return f
}

// checkRenames refuses a column that no field could fill, because its prefix is renamed away.
func (f *Flatten) checkRenames(s *Schema) error {
	if f == nil {
		return nil
	}
	for _, prefix := range slices.Sorted(maps.Keys(f.RenamePrefixes)) {
		for _, column := range s.fields {
			if strings.HasPrefix(column.Name, prefix) {
				return fmt.Errorf("ingestionConfig.complexTypeConfig.prefixesToRename: column %q starts with %q, which is renamed in every field", column.Name, prefix)
			}
		}
	}
	return nil
}
