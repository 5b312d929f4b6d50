package debezium

import (
	"bytes"
	"encoding/base64"
	"strconv"

	"github.com/gamay-db/gamay/internal/jsonpath"
)

// Placeholder is what Debezium sends for a large value that an update left unchanged.
const Placeholder = "__debezium_unavailable_value"

// placeholders are its forms in JSON: for text, bytea, uuid[], an hstore as text, and integer[].
var placeholders = func() [][]byte {
	numbers := []byte{'['}
	for _, c := range []byte(Placeholder) {
		numbers = append(strconv.AppendInt(numbers, int64(c), 10), ',')
	}
	numbers[len(numbers)-1] = ']'
	return [][]byte{
		[]byte(`"` + Placeholder + `"`),
		[]byte(`"` + base64.StdEncoding.EncodeToString([]byte(Placeholder)) + `"`),
		[]byte(`"b68a35a7-17ad-35b3-af2a-ae46edb4545a"`),
		[]byte(`"{\"` + Placeholder + `\":\"` + Placeholder + `\"}"`),
		numbers,
	}
}()

// HasPlaceholder reports whether a raw value is, or holds, a form of Placeholder.
func HasPlaceholder(raw []byte) bool { return len(raw) > len(Placeholder) && hasPlaceholder(raw) }

func hasPlaceholder(raw []byte) bool {
	for _, form := range placeholders {
		if bytes.Equal(raw, form) || !jsonpath.IsString(raw) && bytes.Contains(raw, form) {
			return true
		}
	}
	return false
}
