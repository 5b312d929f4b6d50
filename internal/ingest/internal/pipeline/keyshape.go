package pipeline

import (
	"bytes"

	"github.com/zeebo/xxh3"

	"github.com/gamay-db/gamay/internal/jsonpath"
)

// plainShape is that of every key that does not describe itself: text, a number, or any bytes.
const plainShape = 1

// registryHeader is the length of what stands before an Avro key: a zero, and the id of its schema.
const registryHeader = 5

// A shaper hashes all of a record's key but its values. Two keys of one shape and equal values have equal bytes.
type shaper struct {
	head     []byte // the latest key's start, up to its payload, if it had a schema
	headHash uint64
	outline  []byte
}

// of returns the shape of a key, which is never 0. converted is the key as the decoder saw it.
func (s *shaper) of(key, converted []byte) uint64 {
	switch {
	case len(key) > registryHeader && key[0] == 0 && !bytes.Equal(key, converted):
		return xxh3.Hash(key[:registryHeader]) | 2
	case len(key) == 0 || key[0] != '{' || key[len(key)-1] != '}' || bytes.IndexByte(key, '"') < 0:
		return plainShape
	}
	if len(s.head) == 0 || !bytes.HasPrefix(key, s.head) {
		s.head, s.headHash = s.head[:0], 0
		if bytes.HasPrefix(key, []byte(`{"schema":`)) {
			if at := bytes.Index(key, []byte(`"payload":`)); at > 0 {
				s.head, s.headHash = append(s.head, key[:at]...), xxh3.Hash(key[:at])
			}
		}
	}
	s.outline = appendOutline(s.outline[:0], key[len(s.head):])
	return xxh3.HashSeed(s.outline, s.headHash) | 2
}

// appendOutline appends JSON text without its values, but for a quote in place of a string and the brackets of an array.
func appendOutline(dst, text []byte) []byte {
	for i, arrays := 0, 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			from := i
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
			if isName := i+1 < len(text) && text[i+1] == ':'; arrays == 0 && isName {
				dst = append(dst, text[from:i]...)
			} else if arrays == 0 {
				dst = append(dst, c)
			}
		case c == '[':
			if arrays++; arrays == 1 {
				dst = append(dst, c)
			}
		case c == ']':
			arrays--
		case arrays == 0 && (c == '{' || c == '}' || c == ',' || c == ':' || jsonpath.IsSpace(c)):
			dst = append(dst, c)
		}
	}
	return dst
}
