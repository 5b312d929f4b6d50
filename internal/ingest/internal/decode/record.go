package decode

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gamay-db/gamay/internal/ingest/internal/debezium"
	"github.com/gamay-db/gamay/internal/vector"
)

// A Message is a Kafka record, or one value of a push.
type Message struct {
	Key, Value []byte // a nil Value is a tombstone
	Headers    []Header
	Size       int // of the record's whole value, if Value is only its start or was converted from it
	Offset     int64
	Millis     int64 // what now() gives
	Partition  int32 // -1 for a push

	keyOnly bool    // read it as a delete of Key
	repair  *repair // its placeholders have been replaced
}

// A Header is one of a record's headers.
type Header struct {
	Name  string
	Value []byte
}

// header returns the last value of a name, or nil.
func (m *Message) header(name string) []byte {
	for _, h := range slices.Backward(m.Headers) {
		if h.Name == name {
			return h.Value
		}
	}
	return nil
}

// otherKey returns the header that makes the message one half of a key change, or nil.
func (m *Message) otherKey() []byte {
	if old := m.header(debezium.OldKeyHeader); old != nil {
		return old
	}
	return m.header(debezium.NewKeyHeader)
}

// recordField returns where a name that stands for part of the record itself is read from, and as what.
// As in Pinot, most are such names only under metadata.populate.
func (p *Plan) recordField(name string) (from origin, t vector.Type, ok bool) {
	header, isHeader := strings.CutPrefix(name, "__header$")
	switch {
	case name == "__key":
		return origin{kind: recordKey}, vector.String, true
	case name == "__metadata$recordSerializedValueSize":
		return origin{kind: recordSize}, vector.Long, true
	case p.def.Stream == nil || !p.def.Stream.PopulateMetadata:
	case isHeader:
		return origin{kind: recordHeader, header: header}, vector.String, true
	case name == "__metadata$offset":
		return origin{kind: recordOffset}, vector.Long, true
	case name == "__metadata$partition":
		return origin{kind: recordPartition}, vector.Long, true
	case name == "__metadata$recordTimestamp":
		return origin{kind: recordStamp}, vector.Long, true
	}
	return origin{}, 0, false
}

// appendRecordField reports whether the record has a value that could name a row.
func appendRecordField(dst *vector.Vector, from *origin, m *Message) (found bool, err error) {
	switch kind := from.kind; {
	case kind == recordKey:
		return appendText(dst, m.Key, errKeyText)
	case kind == recordHeader:
		return appendText(dst, m.header(from.header), errHeaderText)
	case kind == recordSize && m.Size > 0:
		dst.AppendInt(int64(m.Size))
	case kind == recordSize:
		dst.AppendInt(int64(len(m.Value)))
	case kind != recordTime && m.Partition < 0:
		dst.AppendNull()
	case kind == recordOffset:
		dst.AppendInt(m.Offset)
	case kind == recordPartition:
		dst.AppendInt(int64(m.Partition))
	default:
		dst.AppendInt(m.Millis)
	}
	return false, nil
}

var (
	errKeyText    = errors.New("the record's key is not valid UTF-8")
	errHeaderText = errors.New("the record's header is not valid UTF-8")
)

func appendText(dst *vector.Vector, text []byte, invalid error) (found bool, err error) {
	if text != nil && (dst.Type == vector.Bytes || utf8.Valid(text)) {
		dst.AppendBytes(text)
		return true, nil
	}
	if dst.AppendNull(); text != nil {
		return false, invalid
	}
	return false, nil
}
