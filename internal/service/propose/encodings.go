package propose

import (
	"bytes"
	"encoding/base64"
	"regexp"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/vector"
)

var encodedTypes = map[string]vector.Type{
	schema.KindDecimal: vector.Decimal, schema.KindDate: vector.Timestamp, schema.KindTime: vector.Timestamp,
	schema.KindTimestamp: vector.Timestamp, schema.KindBytes: vector.Bytes, schema.KindJSON: vector.JSON,
}

var plainTypes = []vector.Type{vector.Bool, vector.Int, vector.Long, vector.Float, vector.Double, vector.Decimal, vector.Timestamp, vector.String, vector.UUID}

// ParseType reads the choice of a type: a column's type, or a value of columnTypes such as decimal(2), which is
// an encoding. It gives vector.Null for anything else.
func ParseType(text string) (t vector.Type, isEncoding bool) {
	if at := slices.IndexFunc(plainTypes, func(t vector.Type) bool { return strings.EqualFold(t.String(), text) }); at >= 0 {
		return plainTypes[at], false
	}
	kind, _, _ := strings.Cut(strings.ToLower(text), "(")
	t, isEncoding = encodedTypes[kind]
	return t, isEncoding
}

// A Suggestion is a type that would probably suit a column better. Only someone who can see the source can decide.
type Suggestion struct {
	Column Column
	Choice string // for ParseType; decimal(SCALE) where the scale is not known
}

var (
	moneyName = regexp.MustCompile(`(?i)price|amount|total|cost|balance|fee|tax`)
	dateName  = regexp.MustCompile(`(?i)date|day$|_on$|birth|born|dob`)

	decimalText = regexp.MustCompile(`^"-?\d+\.\d+"$`) // as decimal.handling.mode=string writes one
	instantText = regexp.MustCompile(`^"\d{4}-\d\d-\d\dT[\d:.]+Z"$`)
)

// The bounds are the years 1973 and 2096 as a count of each unit.
var epochUnits = []struct {
	name        string
	least, most int64
}{{"ms", 1e11, 4e12}, {"us", 1e14, 4e15}, {"ns", 1e17, 4e18}}

// likelyType returns a choice for ParseType that would suit a field better than its own, or "".
func likelyType(f *field) string {
	all := func(test func([]byte) bool) bool {
		return len(f.values) > 0 && !slices.ContainsFunc(f.values, func(raw []byte) bool { return !test(raw) })
	}
	within := func(least, most int64) bool { // most of the values, since tables use the year 9999 for "never"
		outside := slices.DeleteFunc(slices.Clone(f.values), func(raw []byte) bool {
			n, err := jsonpath.ParseInt(raw)
			return err == nil && least <= n && n <= most
		})
		return 2*len(outside) < len(f.values)
	}
	switch {
	case f.columnType() != vector.String:
	case all(decimalText.Match):
		return vector.Decimal.String()
	case all(instantText.Match):
		return vector.Timestamp.String()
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
