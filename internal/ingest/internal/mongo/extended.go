package mongo

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/gamay-db/gamay/internal/ingest/internal/jsontext"
	"github.com/gamay-db/gamay/internal/jsonpath"
)

// appendPlain appends a valid value of extended JSON without its wrappers.
func appendPlain(dst, raw []byte) (_ []byte, err error) {
	if !jsonpath.IsObject(raw) && !jsonpath.IsArray(raw) || bytes.IndexByte(raw, '$') < 0 {
		return jsonpath.Compact(dst, raw), nil
	}
	if plain, isWrapper := appendWrapped(dst, raw); isWrapper && plain == nil {
		return dst, fmt.Errorf("%s is not valid extended JSON", jsonpath.Excerpt(raw))
	} else if isWrapper {
		return plain, nil
	}
	dst = append(dst, raw[0])
	for name, value := range jsonpath.Members(raw) {
		if name == nil {
			dst = jsontext.Separate(dst)
		} else {
			dst = jsontext.AppendRawName(dst, name)
		}
		if dst, err = appendPlain(dst, value); err != nil {
			return dst, err
		}
	}
	return append(dst, raw[len(raw)-1]), nil
}

// appendWrapped gives nil for a wrapper that is malformed. Those with no plain form, such as $regex, count as objects.
func appendWrapped(dst, raw []byte) (plain []byte, isWrapper bool) {
	for name, value := range jsonpath.Members(raw) {
		switch string(name) {
		case `"$oid"`, `"$uuid"`, `"$symbol"`:
			return append(dst, value...), true
		case `"$numberInt"`, `"$numberLong"`, `"$numberDouble"`, `"$numberDecimal"`:
			return appendNumber(dst, value), true
		case `"$date"`:
			return appendDate(dst, value), true
		case `"$binary"`:
			if jsonpath.IsObject(value) {
				return appendBinary(dst, jsonpath.Member(value, "base64"), jsonpath.Member(value, "subType")), true
			}
			return appendBinary(dst, value, jsonpath.Member(raw, "$type")), true
		case `"$undefined"`:
			return append(dst, "null"...), true
		case `"$type"`: // may come before $binary
		default:
			return nil, false
		}
	}
	return nil, false
}

func appendNumber(dst, raw []byte) []byte {
	text := jsontext.Text(raw)
	switch {
	case jsonpath.IsNumber(raw), string(text) == "NaN", string(text) == "Infinity", string(text) == "-Infinity":
		return append(dst, raw...)
	case jsonpath.IsNumber(text) && jsonpath.Validate(text) == nil:
		return append(dst, text...)
	}
	return nil
}

func appendDate(dst, raw []byte) []byte {
	if jsonpath.IsObject(raw) {
		return appendNumber(dst, jsonpath.Member(raw, "$numberLong"))
	}
	if instant, err := time.Parse(time.RFC3339, string(jsontext.Text(raw))); err == nil {
		return strconv.AppendInt(dst, instant.UnixMilli(), 10)
	}
	return appendNumber(dst, raw)
}

func appendBinary(dst, encoded, subtype []byte) []byte {
	data, err := base64.StdEncoding.AppendDecode(nil, jsontext.Text(encoded))
	if err != nil || !jsonpath.IsString(encoded) {
		return nil
	}
	const uuidSubtype = "4"
	if id, err := uuid.FromBytes(data); err == nil && string(bytes.TrimLeft(jsontext.Text(subtype), "0")) == uuidSubtype {
		return jsontext.AppendString(dst, id.String())
	}
	return append(hex.AppendEncode(append(dst, '"'), data), '"')
}
