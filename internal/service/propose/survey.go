package propose

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/infer"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/vector"
)

// A Survey is what the sampled records of one topic have in common.
type Survey struct {
	records    int
	kinds      map[infer.Kind]int
	unreadable int
	firstError error

	fields    []*field // in the order in which they first appear
	untyped   int      // the rows without a schema
	tables    []string // the source tables that rows name
	nested    bool     // some row is inside an envelope
	signalled bool     // some row has the type of a signal

	keyed      bool     // some row has a key, of whatever form
	key        []string // the fields of the newest key that has any
	keyWrapped bool     // that key comes with its schema
	keyChanged bool
}

// A field is one of the rows' fields, over all their shapes.
type field struct {
	name     string
	declared []vector.Type // by schemas
	seen     vector.Type   // in rows without one
	values   [][]byte      // in those rows, or else declared as text; without nulls
}

// columnType lets schemas decide wherever there are any.
func (f *field) columnType() vector.Type {
	if len(f.declared) == 0 {
		return f.seen
	}
	t := vector.Null
	for _, declared := range f.declared {
		t = infer.Widen(t, declared)
	}
	return t
}

// SurveyOf reads records, of which a later one counts as newer.
func SurveyOf(records []ingest.Record) *Survey {
	s := &Survey{records: len(records), kinds: map[infer.Kind]int{}}
	for _, record := range records {
		message, err := infer.Describe(record.Value)
		if err != nil {
			if s.unreadable++; s.firstError == nil {
				s.firstError = err
			}
			continue
		}
		s.kinds[message.Kind]++
		if message.Kind == infer.Row {
			s.addRow(message)
			s.addKey(record.Key)
		}
	}
	return s
}

// Fields returns the names of the rows' fields, and then of those that only the key has.
func (s *Survey) Fields() (names []string) {
	for _, f := range s.fields {
		names = append(names, f.name)
	}
	for _, name := range s.key {
		if s.find(name) == nil {
			names = append(names, name)
		}
	}
	return names
}

// HasRows reports whether any message held a row with a field.
func (s *Survey) HasRows() bool { return len(s.fields) > 0 }

// Untyped reports whether any row came without a schema, which leaves its decimals and times unknown.
func (s *Survey) Untyped() bool { return s.untyped > 0 }

func (s *Survey) find(name string) *field {
	if at := slices.IndexFunc(s.fields, func(f *field) bool { return f.name == name }); at >= 0 {
		return s.fields[at]
	}
	return nil
}

func (s *Survey) addRow(m infer.Message) {
	if m.Table != "" && !slices.Contains(s.tables, m.Table) {
		s.tables = append(s.tables, m.Table)
	}
	if !m.Typed && len(m.Fields) > 0 {
		s.untyped++
	}
	s.nested = s.nested || m.Nested
	s.signalled = s.signalled || signalType.Match(jsonpath.Member(m.Row, "type"))
	for _, found := range m.Fields {
		f := s.find(found.Name)
		if f == nil {
			f = &field{name: found.Name}
			s.fields = append(s.fields, f)
		}
		if !m.Typed {
			f.seen = infer.Widen(f.seen, found.Type)
		} else if !slices.Contains(f.declared, found.Type) {
			f.declared = append(f.declared, found.Type)
		}
		if !m.Typed || found.Type == vector.String {
			if value := jsonpath.Member(m.Row, f.name); !jsonpath.IsNull(value) {
				f.values = append(f.values, value)
			}
		}
	}
}

func (s *Survey) addKey(key []byte) {
	s.keyed = s.keyed || len(key) > 0
	if names := infer.KeyNames(key); len(names) > 0 {
		s.keyChanged = s.keyChanged || s.key != nil && !slices.Equal(s.key, names)
		s.key, s.keyWrapped = names, jsonpath.Member(bytes.TrimSpace(key), names[0]) == nil
	}
}

// SourceTable returns the name of the table that the rows come from. It goes by the topic's name where a
// router has put several tables into it.
func (s *Survey) SourceTable(topic string) string {
	if len(s.tables) == 1 {
		return s.tables[0]
	}
	return topic[strings.LastIndex(topic, ".")+1:]
}

// InternalTopic gives the reason to skip a topic whose name alone is enough, or "".
func InternalTopic(name string) string {
	switch {
	case strings.HasPrefix(name, "__debezium-heartbeat"):
		return "heartbeats"
	case strings.HasPrefix(name, "__"):
		return "one of Kafka's own topics"
	case name == "_schemas" || strings.HasPrefix(name, "_confluent"):
		return "one of Confluent's own topics"
	}
	return ""
}

var (
	connectTopic = regexp.MustCompile(`(?i)(connect|debezium|dbz).*[._-](config|offset|status)(s|es)?$`)
	signalType   = regexp.MustCompile(`^"((execute|stop|pause|resume)-snapshot|snapshot-window-(open|close))"$`)
)

// WhyNoUpserts gives the reason why a topic makes no upsert table, or "". It goes by the messages before the name,
// since a shop may well have a table called transaction.
func (s *Survey) WhyNoUpserts(topic string) string {
	switch {
	case s.isSignals(topic):
		return "signals to the connector"
	case len(s.key) > 0 && len(s.fields) > 0:
		return ""
	case s.kinds[infer.SchemaChange] > 0:
		return "schema changes"
	case s.kinds[infer.Heartbeat] > 0:
		return "heartbeats"
	case s.kinds[infer.Transaction] > 0:
		return "transaction markers"
	case s.kinds[infer.Logical] > 0:
		return "PostgreSQL's logical messages"
	case len(s.tables) == 0 && connectTopic.MatchString(topic):
		return "one of Kafka Connect's own topics"
	case s.records == 0:
		return "it is empty, so its columns are not known yet"
	case len(s.fields) == 0 && s.unreadable > 0:
		return fmt.Sprintf("its messages are not JSON objects (%v)", s.firstError)
	case len(s.fields) == 0:
		return "no sampled message holds a row"
	case s.keyed:
		return "its keys are not objects, so they name no columns; write its config with primaryKeyColumns"
	}
	return "its messages have no key; give the source table a primary key, or set the connector's message.key.columns"
}

// isSignals knows the signal table and the signal topic by their fields, together with their name or their values.
func (s *Survey) isSignals(topic string) bool {
	if s.find("type") == nil || s.find("data") == nil || len(s.fields) > 3 || len(s.fields) == 3 && s.find("id") == nil {
		return false
	}
	return strings.Contains(strings.ToLower(s.SourceTable(topic)), "signal") || s.signalled
}
