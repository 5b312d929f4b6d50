package infer

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/vector"
)

// A Field is one field of a row, and the column that would hold it.
type Field struct {
	Name   string // as the message spells it, which need not be a name that a column can have
	Type   vector.Type
	Source string // the schema's logical type, else its plain one; empty if Type comes from a value
}

// A Kind is what a message is about.
type Kind uint8

// The kinds of message.
const (
	Row          Kind = iota // a change event, a flattened row or a plain object
	Tombstone                // no value at all
	Heartbeat                // only ts_ms
	Transaction              // the beginning or the end of one
	SchemaChange             // DDL
	Logical                  // a PostgreSQL logical message, op m
)

// A Message is what one message says about its table.
type Message struct {
	Kind   Kind
	Table  string  // the source table, if the message names it
	Nested bool    // the row is inside a Debezium envelope
	Typed  bool    // the types come from a schema
	Fields []Field // in the row's order; the type is vector.Null where a value does not show one
	Row    []byte  // the row's JSON, which is part of the message; nil or null if it has none
}

// Fields returns the fields of a JSON message's row whose types can be told, less the hidden ones. A message that
// holds no row has none.
func Fields(value []byte) ([]Field, error) {
	m, err := Describe(value)
	return slices.DeleteFunc(m.Fields, func(f Field) bool { return f.Type == vector.Null || IsHidden(f.Name) }), err
}

// IsHidden reports whether no column or expression can read a field, because its name is empty or stands for a part
// of the Kafka record.
func IsHidden(name string) bool {
	return name == "" || name == "__key" || strings.HasPrefix(name, "__header$") || strings.HasPrefix(name, "__metadata$")
}

// Describe reads one JSON message, which is nil for a Kafka null.
func Describe(value []byte) (Message, error) {
	schema, body, err := unwrap(value)
	if !isObjectOrNull(body) { // only a key is wrapped when it is no object
		schema, body = nil, bytes.TrimSpace(value)
	}
	switch {
	case err != nil:
		return Message{}, err
	case jsonpath.IsNull(body):
		return Message{Kind: Tombstone}, nil
	case !jsonpath.IsObject(body):
		return Message{}, fmt.Errorf("the message is not a JSON object: %s", jsonpath.Excerpt(body))
	}
	members := membersOf(body)
	if isEnvelope(members) {
		return describeEnvelope(schema, members), nil
	}
	if kind := kindOf(members); kind != Row {
		return Message{Kind: kind}, nil
	}
	m := describeRow(schema, body, "")
	m.Table = text(members["__table"])
	if m.Table == "" {
		m.Table = text(members["__source_table"])
	}
	m.Fields = slices.DeleteFunc(m.Fields, func(f Field) bool { return isMetadata(f.Name) })
	return m, nil
}

// KeyNames returns the fields of a record's key, or nil if it is not a JSON object.
func KeyNames(key []byte) (names []string) {
	if _, body, err := unwrap(key); err == nil && jsonpath.IsObject(body) {
		for _, field := range fromValues(body) {
			names = append(names, field.Name)
		}
	}
	return names
}

// unwrap takes off what Kafka Connect's JsonConverter puts around a message: a schema, a payload and nothing else.
func unwrap(message []byte) (schema, body []byte, err error) {
	if message == nil {
		return nil, nil, nil
	}
	if err := jsonpath.Validate(message); err != nil {
		return nil, nil, err
	}
	message = bytes.TrimSpace(message)
	members := membersOf(message)
	schema, payload := members["schema"], members["payload"]
	switch {
	case payload == nil:
	case len(members) == 1 && isEnvelope(membersOf(payload)),
		len(members) == 2 && schema != nil && isObjectOrNull(schema):
		return schema, payload, nil
	}
	return nil, message, nil
}

var envelopeMembers = []string{"op", "before", "after", "source", "ts_ms", "ts_us", "ts_ns", "transaction"}

// isEnvelope lets a plain event have fields called op, before and after. Like kindOf, it must agree with the reader
// that ingest has for speed, which compares values as they are spelled. A test of that reader holds them together.
func isEnvelope(members map[string][]byte) bool {
	op, before, after, source := members["op"], members["before"], members["after"], members["source"]
	if !jsonpath.IsString(op) {
		return false
	}
	writes := slices.Contains([]string{`"r"`, `"c"`, `"u"`}, string(op))
	known := writes || slices.Contains([]string{`"d"`, `"t"`, `"m"`}, string(op))
	hasImage := before != nil || after != nil
	if jsonpath.IsString(jsonpath.Member(source, "connector")) && (known || hasImage) {
		return true
	}
	for name := range members {
		if !slices.Contains(envelopeMembers, name) {
			return false
		}
	}
	return known && isObjectOrNull(before) && isObjectOrNull(after) && (hasImage || !writes && jsonpath.IsObject(source))
}

func describeEnvelope(schema []byte, members map[string][]byte) Message {
	if text(members["op"]) == "m" {
		return Message{Kind: Logical}
	}
	image, source := "after", membersOf(members["source"])
	if jsonpath.IsNull(members[image]) {
		image = "before"
	}
	m := describeRow(fieldSchema(schema, image), members[image], text(source["connector"]))
	if m.Nested, m.Table = true, text(source["table"]); m.Table == "" {
		m.Table = text(source["collection"])
	}
	return m
}

func describeRow(schema, row []byte, connector string) Message {
	if fields := fromSchema(schema, connector); fields != nil {
		return Message{Typed: true, Fields: fields, Row: row}
	}
	return Message{Fields: fromValues(row), Row: row}
}

func kindOf(members map[string][]byte) Kind {
	has := func(name string) bool { return members[name] != nil }
	switch status := string(members["status"]); {
	case has("__op") || has("__deleted"):
		return Row
	case has("ts_ms") && len(members) == 1:
		return Heartbeat
	case has("event_count") && has("data_collections") && (status == `"BEGIN"` || status == `"END"`):
		return Transaction
	case has("databaseName") && (has("ddl") || has("tableChanges")) && jsonpath.IsObject(members["source"]):
		return SchemaChange
	}
	return Row
}

// addedFields are what ExtractNewRecordState can add to a row, after two underscores.
var addedFields = strings.Fields(`op deleted ts_ms ts_us ts_ns version connector name snapshot db sequence schema table
	collection txId lsn xmin server_id gtid file pos row thread query change_lsn commit_lsn event_serial_no scn commit_scn ord`)

func isMetadata(name string) bool {
	rest, marked := strings.CutPrefix(name, "__")
	return marked && (slices.Contains(addedFields, rest) || strings.HasPrefix(rest, "source_") || strings.HasPrefix(rest, "transaction_"))
}

// membersOf returns nothing for a value that is not an object.
func membersOf(raw []byte) map[string][]byte {
	if !jsonpath.IsObject(raw) {
		return nil
	}
	members := map[string][]byte{}
	for name, value := range jsonpath.Members(raw) {
		members[text(name)] = value
	}
	return members
}

// text returns a raw string's text, and "" for any other value.
func text(raw []byte) string {
	if !jsonpath.IsString(raw) {
		return ""
	}
	return string(jsonpath.Unquote(nil, raw))
}

func isObjectOrNull(raw []byte) bool { return jsonpath.IsNull(raw) || jsonpath.IsObject(raw) }
