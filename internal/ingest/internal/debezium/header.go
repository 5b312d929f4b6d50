package debezium

import (
	"bytes"
	"encoding/base64"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/vector"
)

// A change of primary key is a delete with the header NewKeyHeader, and then a create with OldKeyHeader.
const (
	NewKeyHeader = "__debezium.newkey"
	OldKeyHeader = "__debezium.oldkey"
)

// Other returns the key that a key change's header names, written as the record's own key is, or nil if the header
// cannot be read.
func (k *Key) Other(own, header []byte) []byte {
	k.Read(header)
	parsed := k.Fields
	if k.Read(own); k.Fields == nil {
		return parsed
	}
	var names []string
	var samples [][]byte
	for name, sample := range jsonpath.Members(k.Fields) {
		names, samples = append(names, text(name)), append(samples, sample)
	}
	values := headerValues(string(header), parsed, names, samples)
	fields := []byte{'{'}
	for i, value := range values {
		if i > 0 {
			fields = append(fields, ',')
		}
		fields = appendLike(append(vector.AppendJSONString(fields, names[i]), ':'), value, samples[i])
	}
	switch fields = append(fields, '}'); {
	case values == nil || jsonpath.Validate(fields) != nil:
		return nil
	case len(k.Fields) == len(k.scanner.Value(jsonpath.Root)):
		return fields
	}
	return bytes.Join([][]byte{[]byte(`{"schema":`), k.scanner.Value(k.schema), []byte(`,"payload":`), fields, []byte("}")}, nil)
}

// headerValues returns the value of each name, with strings as JSON has them. Kafka Connect's default converter
// writes nearly JSON, {"day":2024-02-29,"note":"a raw newline"}, and older ones wrote Struct{day=2024-02-29,note=text}.
func headerValues(header string, parsed []byte, names []string, samples [][]byte) (values []string) {
	if parsed != nil {
		for _, name := range names {
			values = append(values, string(jsonpath.Member(parsed, name)))
		}
		return values
	}
	rest, isStruct := strings.CutPrefix(strings.TrimSuffix(header, "}"), "Struct{")
	rest = "," + strings.TrimPrefix(rest, "{")
	label := func(i int) string {
		if isStruct {
			return "," + names[i] + "="
		}
		return `,"` + names[i] + `":`
	}
	for i := range names {
		value, labelled := strings.CutPrefix(rest, label(i))
		if !labelled {
			return nil
		}
		if i+1 < len(names) {
			end := max(strings.Index(value, label(i+1)), 0)
			value, rest = value[:end], value[end:]
		}
		if isStruct && jsonpath.IsString(samples[i]) {
			value = string(vector.AppendJSONString(nil, value))
		} else if !isStruct && len(value) > 1 && value[0] == '"' {
			value = string(vector.AppendJSONString(nil, unescape.Replace(value[1:len(value)-1])))
		}
		values = append(values, value)
	}
	return values
}

var unescape = strings.NewReplacer(`\\`, `\`, `\"`, `"`)

// appendLike writes a header's value in the encoding of the same field of a key. They differ for Kafka Connect's own
// logical types, which a header spells out.
func appendLike(dst []byte, value string, sample []byte) []byte {
	switch {
	case jsonpath.IsString(sample):
		if unscaled, ok := new(big.Int).SetString(strings.Replace(value, ".", "", 1), 10); ok {
			return append(base64.StdEncoding.AppendEncode(append(dst, '"'), vector.EncodeUnscaled(unscaled)), '"')
		}
	case jsonpath.IsNumber(sample):
		if day, err := time.Parse(time.DateOnly, value); err == nil {
			return strconv.AppendInt(dst, day.Unix()/86_400, 10)
		}
		for _, instant := range []string{value, "1970-01-01T" + value} {
			if at, err := time.Parse(time.RFC3339, instant); err == nil {
				return strconv.AppendInt(dst, at.UnixMilli(), 10)
			}
		}
	}
	return append(dst, value...)
}
