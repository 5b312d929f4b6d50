package schema

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/gamay-db/gamay/internal/schema/internal/document"
)

// A Table is a table config that is valid as far as can be told without its schema. It never changes.
type Table struct {
	name         string // without a suffix
	offline      bool
	nullHandling bool
	timeColumn   reference
	retention    time.Duration
	pushedHourly bool
	queryTimeout time.Duration

	replication, shards int // 0 if not given

	transforms      []Transform
	filter          string
	continueOnError bool
	debezium        Debezium
	flatten         *Flatten

	upsert upsertConfig
	dedup  bool

	indexes []indexConfig

	stream   *Stream
	postgres *Postgres
	source   string // what postgres says of itself without any variable
	flush    Flush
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

func namesOf(references []reference) (names []string) {
	for _, r := range references {
		names = append(names, r.name)
	}
	return names
}

// ParseTable reads and checks a table config JSON. Mistakes in its stream settings are reported by Resolve.
func ParseTable(text []byte) (*Table, error) {
	root, err := document.Parse(text)
	if err != nil {
		return nil, err
	}
	return readTable(root)
}

// Name returns the name of the table's Definition: the tableName without _REALTIME, or with _OFFLINE.
func (t *Table) Name() string {
	if t.offline {
		return t.name + OfflineSuffix
	}
	return t.name
}

// SchemaName returns the tableName without either suffix.
func (t *Table) SchemaName() string { return t.name }

// JSON returns the config as it is stored: with its secrets, and its variables not filled in. ParseTable reads it back.
func (t *Table) JSON() json.RawMessage { return t.json }

// MaskedJSON returns the config as it is shown.
func (t *Table) MaskedJSON() json.RawMessage { return t.masked }

// Notes returns what was noticed in the text that t was parsed from.
func (t *Table) Notes() Notes { return t.notes }

func readTable(root *document.Node) (*Table, error) {
	name, kind := root.Get("tableName"), root.Get("tableType")
	if !name.Exists() {
		for _, wrapped := range slices.Concat(root.Select("REALTIME"), root.Select("OFFLINE")) {
			wrapped.Failf("this is the answer of GET /tables/{table}; send only the config under this key")
		}
	}
	name.Required()
	refuse(root, unsupportedInTable)
	acceptTuningKeys(root)
	suffix := "_" + kind.Required().OneOf("REALTIME", "OFFLINE")
	t := &Table{name: readName(name, suffix), offline: suffix == OfflineSuffix}
	t.nullHandling = root.Get("tableIndexConfig").Get("nullHandlingEnabled").Bool(false)
	t.queryTimeout = time.Duration(root.Get("query").Get("timeoutMs").Int(1, math.MaxInt64/int64(time.Millisecond))) * time.Millisecond
	t.readKeyRules(root.Get("upsertConfig"), root.Get("dedupConfig"))
	t.readSegmentsConfig(root.Get("segmentsConfig"), root.Get("ingestionConfig").Get("batchIngestionConfig"))
	t.readPlacement(root.Get("segmentsConfig"))
	t.readIngestionConfig(root.Get("ingestionConfig"))
	t.indexes = readIndexes(root.Get("tableIndexConfig"), root.Get("fieldConfigList"))
	settings := findStreamSettings(root)
	if err := root.TakeErr(); err != nil {
		return nil, err
	}
	if t.offline && !settings.IsEmpty() {
		settings.Accept("*")
		settings.Warnf("has no effect: an OFFLINE table reads no stream")
		t.flush = defaultFlush
	} else {
		t.stream, t.flush, t.streamErr = readStream(settings, t.upsert.isOn())
	}

	postgres := root.Get("ingestionConfig").Get("postgresConfig")
	var postgresErr error
	if t.postgres, postgresErr = readPostgres(postgres); t.postgres != nil {
		t.source = postgres.Get("mirror").Text() + ": " + t.postgres.Schema + "." + t.postgres.Table
		if publication := postgres.Get("publication").Text(); publication != "" {
			t.source += " in " + publication
		}
	}
	t.streamErr = cmp.Or(t.streamErr, postgresErr)
	name.SetText(t.name + suffix)
	for _, section := range []string{"segmentsConfig", "tenants", "tableIndexConfig", "metadata"} {
		root.Get(section).EnsureObject()
	}
	t.notes = takeNotes(root)
	t.json, t.masked, t.secrets = root.JSON(nil), root.JSON(masked), findSecrets(root)
	return t, nil
}

func (t *Table) readSegmentsConfig(config, batch *document.Node) {
	t.timeColumn = readReference(config.Get("timeColumnName"))
	if name := config.Get("schemaName"); name.Text() != "" && name.Text() != t.name {
		name.Warnf("has no effect: a table uses the schema of its own name, %q", t.name)
	}
	t.pushedHourly = config.Get("segmentPushFrequency").Is("HOURLY") || batch.Get("segmentIngestionFrequency").Is("HOURLY")
	unit, value := config.Get("retentionTimeUnit"), config.Get("retentionTimeValue")
	switch {
	case unit.Text() == "" && value.Text() == "":
	case unit.Text() == "" || value.Text() == "":
		config.Warnf("retention has no effect without both retentionTimeUnit and retentionTimeValue")
	case t.timeColumn.name == "":
		value.Warnf("retention has no effect without timeColumnName")
	case t.offline && (config.Get("segmentPushType").Is("REFRESH") || batch.Get("segmentIngestionType").Is("REFRESH")):
		value.Warnf("retention has no effect on a REFRESH table")
	default:
		if t.retention = readRetention(unit, value); t.retention > 0 && t.upsert.isOn() {
			value.Warnf("live rows of this upsert table will expire once their %q is older than %s %s, even if the source still has them; "+
				"remove the retention to keep an exact copy", t.timeColumn.name, value.Text(), strings.ToLower(unit.Text()))
		}
	}
}

// readRetention returns 0 for a period that reaches back further than any row's time can.
func readRetention(unit, value *document.Node) time.Duration {
	tick := units[max(slices.Index(unitNames, unit.OneOf(unitNames...)), 0)]
	count := value.Detached(value.Text()).Int(1, math.MaxInt64) // Pinot shows it as a string
	if count > int64(math.MaxInt64/tick) {
		return 0
	}
	return time.Duration(count) * tick
}

// readKeyRules reads which row of a key counts: the newest, the first, or all.
func (t *Table) readKeyRules(upsert, dedup *document.Node) {
	t.upsert, t.dedup = readUpsertConfig(upsert), dedup.Exists() && dedup.Get("dedupEnabled").Bool(true)
	switch {
	case t.dedup && t.upsert.isOn():
		dedup.Failf("contradicts upsertConfig: a key keeps its first row or its newest; keep one")
	case t.dedup && t.offline:
		dedup.Failf("only a REALTIME table can drop duplicates")
	case t.upsert.isOn() && t.offline:
		upsert.Failf("not supported yet: upserts in an OFFLINE table")
	}
}
