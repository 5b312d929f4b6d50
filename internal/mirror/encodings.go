package mirror

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/schema"
)

var encodedTypes = map[string]vector.Type{
	schema.KindDecimal: vector.Decimal, schema.KindDate: vector.Timestamp, schema.KindTime: vector.Timestamp,
	schema.KindTimestamp: vector.Timestamp, schema.KindBytes: vector.Bytes, schema.KindJSON: vector.JSON,
}

// typeOfEncoding returns the column type for a value of columnTypes, such as decimal(2).
func typeOfEncoding(encoding string) (vector.Type, bool) {
	kind, _, _ := strings.Cut(strings.ToLower(encoding), "(")
	t, known := encodedTypes[strings.TrimSpace(kind)]
	return t, known
}

// warnOfUnknownTypes suggests, and leaves the decision to someone who can see the source.
func warnOfUnknownTypes(topic *Topic, s *survey) {
	var settings, flags []string
	for _, f := range s.fields {
		if _, given := topic.Table.columnTypes[f.name]; given || slices.Contains(topic.Table.Excluded, f.name) {
			continue
		}
		if encoding := likelyEncoding(f); encoding != "" {
			settings = append(settings, fmt.Sprintf("%q: %q", f.name, encoding))
			flags = append(flags, "--column-type '"+strings.ReplaceAll(topic.Table.Name+"."+f.name+"="+encoding, "'", `'\''`)+"'")
		}
	}
	const unknown = "messages without schemas do not say which fields are decimals or times, so those stay as they are sent"
	switch {
	case len(settings) > 0:
		topic.warn(`%s. These look likely: "columnTypes": {%s}. If the source agrees, delete the table and its schema, and mirror it again with %s`,
			unknown, strings.Join(settings, ", "), strings.Join(flags, " "))
	case len(topic.Table.columnTypes) == 0:
		topic.warn(`%s. If there are any, delete the table and its schema, and mirror it again with such as --column-type 'price=decimal(2)', `+
			`which writes "columnTypes": {"price": "decimal(2)"}`, unknown)
	}
}

var (
	moneyName = regexp.MustCompile(`(?i)price|amount|total|cost|balance|fee|tax`)
	dateName  = regexp.MustCompile(`(?i)date|day$|_on$|birth|born|dob`)
)

// The bounds are the years 1973 and 2096 as a count of each unit.
var epochUnits = []struct {
	name        string
	least, most int64
}{{"ms", 1e11, 4e12}, {"us", 1e14, 4e15}, {"ns", 1e17, 4e18}}

func likelyEncoding(f *field) string {
	all := func(test func([]byte) bool) bool {
		return !slices.ContainsFunc(f.values, func(raw []byte) bool { return !test(raw) })
	}
	within := func(least, most int64) bool {
		return all(func(raw []byte) bool {
			n, err := jsonpath.ParseInt(raw)
			return err == nil && least <= n && n <= most
		})
	}
	switch f.seen {
	case vector.Long:
		for _, unit := range epochUnits {
			if within(unit.least, unit.most) {
				return "timestamp(" + unit.name + ")"
			}
		}
		if dateName.MatchString(f.name) && within(-50_000, 50_000) {
			return schema.KindDate
		}
	case vector.String:
		padded := slices.ContainsFunc(f.values, func(raw []byte) bool { return bytes.HasSuffix(raw, []byte(`="`)) })
		if all(isShortBase64) && (padded || moneyName.MatchString(f.name)) {
			return "decimal(SCALE)"
		}
	case vector.JSON:
		if all(func(raw []byte) bool {
			return jsonpath.Member(raw, "scale") != nil && jsonpath.IsString(jsonpath.Member(raw, "value"))
		}) {
			return "decimal(0)" // each value has its own scale
		}
	}
	return ""
}

// isShortBase64 allows the bytes of a decimal of 38 digits.
func isShortBase64(raw []byte) bool {
	if !jsonpath.IsString(raw) {
		return false
	}
	decoded, err := base64.StdEncoding.Strict().AppendDecode(nil, jsonpath.Unquote(nil, raw))
	return err == nil && len(decoded) > 0 && len(decoded) <= 16
}
