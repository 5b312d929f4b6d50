package schema

import (
	"cmp"
	"encoding/json"
	"math"
	"time"

	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/schema/internal/document"
)

// A Table is a table config that is valid as far as can be told without its schema. It never changes.
type Table struct {
	name         string
	nullHandling bool
	timeColumn   reference
	transforms   []Transform
	filter       string
	queryTimeout time.Duration

	upsert                         bool
	comparisonColumn, deleteColumn reference

	stream *Stream
	flush  Flush
	// streamErr is kept for Resolve. Stream settings may depend on the environment, and a stored config whose
	// variable has gone must still be shown and replaced.
	streamErr error

	json, masked json.RawMessage
	secrets      map[string]string // by path
	notes        Notes
}

// A reference is a column's name, or "" for none, and the key that holds it.
type reference struct{ name, path string }

func readReference(n *document.Node) reference { return reference{n.Text(), n.Path()} }

// ParseTable reads and checks a table config JSON. Mistakes in its stream settings are reported by Resolve.
func ParseTable(text []byte) (*Table, error) {
	root, err := document.Parse(text)
	if err != nil {
		return nil, err
	}
	return readTable(root)
}

// Name returns the tableName without its _REALTIME suffix, which is also the name of the table's schema.
func (t *Table) Name() string { return t.name }

// JSON returns the config as it is stored: with its secrets, and its variables not filled in. ParseTable reads it back.
func (t *Table) JSON() json.RawMessage { return t.json }

// MaskedJSON returns the config as it is shown.
func (t *Table) MaskedJSON() json.RawMessage { return t.masked }

// Notes returns what was noticed in the text that t was parsed from.
func (t *Table) Notes() Notes { return t.notes }

func readTable(root *document.Node) (*Table, error) {
	name, kind := root.Get("tableName"), root.Get("tableType")
	if !name.Exists() {
		for _, wrapped := range root.Select("REALTIME") {
			wrapped.Failf("this is the answer of GET /tables/{table}; send only the config under this key")
		}
	}
	name.Required()
	refuse(root, unsupportedInTable)
	acceptTuningKeys(root)
	t := &Table{name: readName(name, realtimeSuffix)}
	kind.Required().OneOf("REALTIME")
	t.nullHandling = root.Get("tableIndexConfig").Get("nullHandlingEnabled").Bool(false)
	t.queryTimeout = time.Duration(root.Get("query").Get("timeoutMs").Int(1, math.MaxInt64/int64(time.Millisecond))) * time.Millisecond
	t.readSegmentsConfig(root.Get("segmentsConfig"))
	t.readTransforms(root.Get("ingestionConfig"))
	t.readUpsertConfig(root.Get("upsertConfig"))
	settings := findStreamSettings(root)
	if err := root.TakeErr(); err != nil {
		return nil, err
	}
	t.stream, t.flush, t.streamErr = readStream(settings, t.upsert)

	name.SetText(t.name + realtimeSuffix)
	for _, section := range []string{"segmentsConfig", "tenants", "tableIndexConfig", "metadata"} {
		root.Get(section).EnsureObject()
	}
	t.notes = takeNotes(root)
	t.json, t.masked, t.secrets = root.JSON(nil), root.JSON(masked), findSecrets(root)
	return t, nil
}

func (t *Table) readSegmentsConfig(config *document.Node) {
	t.timeColumn = readReference(config.Get("timeColumnName"))
	if name := config.Get("schemaName"); name.Text() != "" && name.Text() != t.name {
		name.Warnf("has no effect: a table uses the schema of its own name, %q", t.name)
	}
	if unit, value := config.Get("retentionTimeUnit"), config.Get("retentionTimeValue"); unit.Text() != "" && value.Text() != "" {
		value.Warnf("retention is not enforced yet: rows are kept until they are deleted")
	}
}

func (t *Table) readTransforms(config *document.Node) {
	first := map[string]string{}
	for _, item := range config.Get("transformConfigs").Items() {
		column, function := item.Get("columnName").Required(), item.Get("transformFunction").Required()
		if path, taken := first[column.Text()]; taken {
			column.Failf("column %s already has a transform, at %s", vector.Excerpt(column.Text()), path)
		}
		first[column.Text()] = item.Path()
		t.transforms = append(t.transforms, Transform{Column: column.Text(), Expression: function.Text(), ConfigKey: function.Path()})
	}
	t.filter = config.Get("filterConfig").Get("filterFunction").Text()
}

func (t *Table) readUpsertConfig(config *document.Node) {
	if !config.Exists() {
		return
	}
	mode := config.Get("mode")
	mode.SetText(cmp.Or(mode.OneOf("FULL", "NONE"), "FULL"))
	single, deletes := config.Get("comparisonColumn"), config.Get("deleteRecordColumn")
	comparison := readReference(single)
	for _, item := range config.Get("comparisonColumns").Items() {
		if comparison.name != "" && comparison.name != item.Text() {
			single.Failf("contradicts comparisonColumns; keep one")
		}
		comparison = readReference(item.Required())
	}
	if t.upsert = mode.Is("FULL"); t.upsert {
		t.comparisonColumn, t.deleteColumn = comparison, readReference(deletes)
	}
}
