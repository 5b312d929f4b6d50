package debezium

import (
	"bytes"
	"crypto/md5" //nolint:gosec // Debezium's name-based UUID, which protects nothing
	"encoding/base64"
	"strconv"

	"github.com/google/uuid"

	"github.com/gamay-db/gamay/internal/ingest/internal/jsontext"
	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/vector"
)

// A Placeholder recognises what Debezium sends for a large value that an update left unchanged.
type Placeholder struct {
	forms    [][]byte // in JSON: for text, bytea, uuid[], an hstore as text, and integer[]
	shortest int
}

// NewPlaceholder takes the connector's unavailable.value.placeholder. An empty one matches nothing.
func NewPlaceholder(text string) Placeholder {
	if text == "" {
		return Placeholder{}
	}
	numbers := []byte{'['}
	for _, c := range []byte(text) {
		numbers = append(strconv.AppendInt(numbers, int64(int8(c)), 10), ',')
	}
	numbers[len(numbers)-1] = ']'
	id := uuid.UUID(md5.Sum([]byte(text))) //nolint:gosec // as above
	id[6], id[8] = id[6]&0x0f|0x30, id[8]&0x3f|0x80
	quote := func(text string) []byte { return vector.AppendJSONString(nil, text) }
	quoted := quote(text)
	p := Placeholder{shortest: len(quoted), forms: [][]byte{
		quoted, quote(base64.StdEncoding.EncodeToString([]byte(text))), quote(id.String()),
		quote("{" + string(quoted) + ":" + string(quoted) + "}"), numbers,
	}}
	for _, form := range p.forms {
		p.shortest = min(p.shortest, len(form))
	}
	return p
}

// In reports whether a raw value is, or holds, a form of the placeholder.
func (p *Placeholder) In(raw []byte) bool { return len(raw) >= p.shortest && p.in(raw) }

func (p *Placeholder) in(raw []byte) bool {
	for _, form := range p.forms {
		if bytes.Equal(raw, form) || !jsonpath.IsString(raw) && bytes.Contains(raw, form) {
			return true
		}
	}
	return false
}

// AppendRestored appends the last message with every value that holds the placeholder replaced: a member of the
// row by what restore appends for it, and anything else by null.
func (r *Reader) AppendRestored(dst []byte, p *Placeholder, restore func(dst []byte, name string, sent []byte) []byte) []byte {
	row := func(dst, object []byte) []byte { return appendReplacing(dst, object, p, restore) }
	body := row
	if r.Shape&Envelope != 0 {
		body = func(dst, object []byte) []byte {
			return appendReplacing(dst, object, p, func(dst []byte, name string, sent []byte) []byte {
				if name == "after" && jsonpath.IsObject(sent) {
					return row(dst, sent)
				} else if jsonpath.IsObject(sent) {
					return appendReplacing(dst, sent, p, appendNull)
				}
				return appendNull(dst, name, sent)
			})
		}
	}
	if r.Shape&Wrapped == 0 {
		return body(dst, r.Value(r.body.self))
	}
	dst = append(dst, '{')
	if schema := r.Value(r.layout.schema); schema != nil {
		dst = append(append(append(dst, `"schema":`...), schema...), ',')
	}
	return append(body(append(dst, `"payload":`...), r.Value(r.body.self)), '}')
}

func appendNull(dst []byte, _ string, _ []byte) []byte { return append(dst, null...) }

func appendReplacing(dst, object []byte, p *Placeholder, replace func(dst []byte, name string, sent []byte) []byte) []byte {
	dst = append(dst, '{')
	for name, value := range jsonpath.Members(object) {
		if dst = jsontext.AppendRawName(dst, name); p.In(value) {
			dst = replace(dst, text(name), value)
		} else {
			dst = append(dst, value...)
		}
	}
	return append(dst, '}')
}
