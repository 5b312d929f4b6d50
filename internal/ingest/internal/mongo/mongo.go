package mongo

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/gamay-db/gamay/internal/ingest/internal/jsontext"
	"github.com/gamay-db/gamay/internal/jsonpath"
)

var errNoDocument = errors.New("the MongoDB update has no document in after: " +
	"set the connector's capture.mode to change_streams_update_full")

// Rewrite appends a valid message, wrapped or not, with before and after as plain objects. A wrapper stays without its
// schema, which calls them strings. Rewriting the result changes nothing.
func Rewrite(dst, message []byte) (_ []byte, err error) {
	envelope, wrapped := unwrap(message, "op")
	if string(jsonpath.Member(envelope, "op")) == `"u"` && jsonpath.IsNull(jsonpath.Member(envelope, "after")) {
		return dst, errNoDocument
	}
	if wrapped {
		dst = append(dst, `{"schema":null,"payload":`...)
	}
	dst = append(dst, '{')
	for name, value := range jsonpath.Members(envelope) {
		dst = jsontext.AppendRawName(dst, name)
		if string(name) != `"before"` && string(name) != `"after"` || !jsonpath.IsString(value) {
			dst = append(dst, value...)
		} else if dst, err = appendDocument(dst, value); err != nil {
			return dst, fmt.Errorf("cannot read the MongoDB document in %s: %w", jsontext.Text(name), err)
		}
	}
	if wrapped {
		dst = append(dst, '}')
	}
	return append(dst, '}'), nil
}

// RewriteKey appends the key {"id":"<extended JSON>"}, wrapped or not, as {"_id":<its plain value>}. For any other key
// it appends nothing.
func RewriteKey(dst, key []byte) (rewritten []byte, ok bool) {
	if jsonpath.Validate(key) != nil {
		return dst, false
	}
	fields, _ := unwrap(key, "id")
	id := jsonpath.Member(fields, "id")
	if !jsonpath.IsString(id) {
		return dst, false
	}
	rewritten, err := appendDocument(append(dst, `{"_id":`...), id)
	if err != nil {
		return dst, false
	}
	return append(rewritten, '}'), true
}

// unwrap returns the wrapper's payload, unless the object itself has the given member.
func unwrap(object []byte, member string) (body []byte, wrapped bool) {
	object = bytes.TrimSpace(object)
	if payload := jsonpath.Member(object, "payload"); jsonpath.IsObject(payload) && jsonpath.Member(object, member) == nil {
		return payload, true
	}
	return object, false
}

// maxNesting is above the 100 levels that MongoDB stores, with room for the wrappers.
const maxNesting = 128

func appendDocument(dst, quoted []byte) ([]byte, error) {
	text := bytes.TrimSpace(jsontext.Text(quoted))
	switch n, err := jsonpath.Measure(text, maxNesting); {
	case err != nil:
		return dst, err
	case n < len(text):
		return dst, fmt.Errorf("it is followed by %s", jsonpath.Excerpt(text[n:]))
	}
	return appendPlain(dst, text)
}
