package schema

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/gamay-db/gamay/internal/vector"
)

var orders = schemaOf(`{"name":"v","dataType":"LONG"},{"name":"gone","dataType":"BOOLEAN"},{"name":"doc","dataType":"JSON"},
	{"name":"tags","dataType":"STRING","singleValueField":false,"transformFunction":"labels"},
	{"name":"total","dataType":"LONG","transformFunction":"a + b"}`,
	`"primaryKeyColumns":["id"],"dateTimeFieldSpecs":[{"name":"at","dataType":"TIMESTAMP"}]`)

func tableOf(rest string) string {
	return `{"tableName":"t","tableType":"REALTIME"` + after(rest) + `}`
}

const topicAndBroker = `"stream.kafka.topic.name":"orders","stream.kafka.broker.list":"kafka:9092"`

func settingsOf(settings, rest string) string {
	return tableOf(`"ingestionConfig":{"streamIngestionConfig":{"streamConfigMaps":[{` + settings + `}]}}` + after(rest))
}

func streamOf(settings, rest string) string { return settingsOf(topicAndBroker+after(settings), rest) }

func TestTableIsResolved(t *testing.T) {
	def := mustDefine(t, orders, `{"tableName":"t_REALTIME","tableType":"realtime","query":{"timeoutMs":"1500"},
		"segmentsConfig":{"timeColumnName":"at"},"upsertConfig":{"comparisonColumn":"v","deleteRecordColumn":"gone"},
		"tableIndexConfig":{"streamConfigs":{"streamType":"kafka","stream.kafka.topic.name":"shop.orders","stream.kafka.partition.ids":"7, 0-2",
			"stream.kafka.broker.list":"PLAINTEXT://a:1, [::1]:2","stream.kafka.isolation.level":"read_uncommitted"}},
		"ingestionConfig":{"filterConfig":{"filterFunction":"v < 0"},"transformConfigs":[
			{"columnName":"total","transformFunction":"half * 2"},{"columnName":"half","transformFunction":5}]}}`)
	def.Stream.Properties, def.Stream.ConfigKey = nil, ""
	def.Columns = nil // at doc gone id tags total v
	want := &Definition{
		Name: "t", Key: []int{3}, TimeColumn: 0, Filter: "v < 0", Upsert: &Upsert{ComparisonColumns: []int{6}, DeleteColumn: 2, OutOfOrderColumn: -1},
		Time: TimeFormat{BoundaryLag: 24 * time.Hour, dataType: vector.Timestamp, tick: time.Millisecond}, Debezium: Debezium{Placeholder: DefaultPlaceholder},
		Transforms: []Transform{
			{"total", "half * 2", "ingestionConfig.transformConfigs[0].transformFunction"},
			{"half", "5", "ingestionConfig.transformConfigs[1].transformFunction"},
			{"tags", "labels", "dimensionFieldSpecs[4].transformFunction"},
		},
		Stream: &Stream{Brokers: []string{"a:1", "[::1]:2"}, Topic: "shop.orders", Partitions: []int32{0, 1, 2, 7}, ReadUncommitted: true},
		Flush:  defaultFlush, QueryTimeout: 1500 * time.Millisecond, Replication: 1, Shards: 1,
	}
	if !reflect.DeepEqual(def, want) {
		t.Errorf("got  %+v\nwant %+v", def, want)
	}
	def = mustDefine(t, orders, tableOf(`"upsertConfig":{"mode":"none","comparisonColumn":"v"},"tableIndexConfig":{"streamConfigs":{}}`))
	if def.Upsert != nil || def.Key != nil || def.Stream != nil || def.TimeColumn != -1 || def.Flush != defaultFlush {
		t.Errorf("append-only table: got %+v", def)
	}
}

func TestFlushThresholds(t *testing.T) {
	const hours6 = 6 * time.Hour
	for settings, want := range map[string]Flush{
		``:                                    {5_000_000, 200 << 20, hours6},
		`"@rows":1000`:                        {1000, 512 << 20, hours6},
		`"@rows":"0"`:                         {0, 200 << 20, hours6},
		`"@rows":"0","@segment.rows":"50000"`: {50000, 512 << 20, hours6},
		`"@size":"7"`:                         {7, 512 << 20, hours6},
		`"@size":"7","@size.llc":"8"`:         {8, 512 << 20, hours6},
		`"@size":"7","@rows":"9"`:             {9, 512 << 20, hours6},
		`"@segment.size":"1.5G"`:              {0, 3 << 29, hours6},
		`"@segment.size":"1T"`:                {0, 2 << 30, hours6},
		`"@rows":0,"@time":"1d12h"`:           {0, 200 << 20, 36 * time.Hour},
		`"@rows":0,"@time.llc":3600000`:       {0, 200 << 20, time.Hour},

		`"realtime.segment.flush.desired.size":"10mb"`: {0, 10 << 20, hours6},
	} {
		if got := mustDefine(t, orders, streamOf(strings.ReplaceAll(settings, "@", threshold), "")).Flush; got != want {
			t.Errorf("%s: got %+v, want %+v", settings, got, want)
		}
	}
}

func TestStartOffsets(t *testing.T) {
	at := Start{At: time.Date(2024, 3, 9, 7, 5, 0, 0, time.UTC)}
	for value, want := range map[string]Start{
		"smallest": {}, "Earliest": {}, "LARGEST": {AtEnd: true}, "latest": {AtEnd: true}, "0s": {AtEnd: true},
		"4h30m": {Ago: 270 * time.Minute}, "2024-03-09T08:05:00+01:00": at, "1709967900000": at,
	} {
		if got := mustDefine(t, orders, streamOf(`"stream.kafka.consumer.prop.auto.offset.reset":"`+value+`"`, "")).Stream.Start; got != want {
			t.Errorf("%s: got %+v, want %+v", value, got, want)
		}
	}
	if !mustDefine(t, orders, streamOf("", "")).Stream.Start.AtEnd || mustDefine(t, orders, streamOf("", `"upsertConfig":{}`)).Stream.Start.AtEnd {
		t.Error("with no setting, only an upsert table starts at the beginning")
	}
}

func TestBadTables(t *testing.T) {
	transforms := func(list string) string { return tableOf(`"ingestionConfig":{"transformConfigs":[` + list + `]}`) }
	for _, c := range []struct{ text, want string }{
		{orders, "tableName: is required"},
		{`{"tableName":"t"}`, "tableType: is required"},
		{`{"REALTIME":` + tableOf("") + `}`, "REALTIME: this is the answer of GET /tables/{table}; send only the config"},
		{`{"tableName":"t","tableType":"REAL_TIME"}`, `did you mean "REALTIME"?`},
		{`{"tableName":"u","tableType":"REALTIME"}`, "schema of its own name"},
		{tableOf(`"segmentsConfig":[]`), "segmentsConfig: expected an object, found a list"},
		{tableOf(`"segmentsConfig":{"timeColumnName":"att"}`), `segmentsConfig.timeColumnName: schema "t" has no column "att"; did you mean "at"?`},
		{tableOf(`"segmentsConfig":{"timeColumnName":"v"}`), "is not a field of dateTimeFieldSpecs"},
		{tableOf(`"query":{"timeoutMs":-1}`), "query.timeoutMs: expected a whole number"},
		{tableOf(`"upsertConfig":{"mode":"FUL"}`), `upsertConfig.mode: expected one of FULL, PARTIAL, NONE, found "FUL"`},
		{tableOf(`"upsertConfig":{"comparisonColumns":["tags"]}`), "comparisonColumns[0]: column \"tags\" (STRING_ARRAY"},
		{tableOf(`"upsertConfig":{"comparisonColumns":["v"],"comparisonColumn":"at"}`), "contradicts"},
		{tableOf(`"upsertConfig":{"deleteRecordColumn":"doc"}`), "is not a single BOOLEAN, STRING or number"},
		{transforms(`{"columnName":"v"}`), "transformConfigs[0].transformFunction: is required"},
		{transforms(`{"columnName":"totl","transformFunction":"1"}`), `transformConfigs[0].columnName: schema "t" has no column "totl"; did you mean "total"?`},
		{transforms(`{"columnName":"v","transformFunction":"1"},{"columnName":"v","transformFunction":"2"}`), "already has a transform"},
		{streamOf("", `"tableIndexConfig":{"streamConfigs":{"a":"b"}}`), "also given at"},
		{settingsOf(`"stream.kafka.topic":"a"`, ""), `streamConfigMaps[0]["stream.kafka.topic.name"]: is required`},
		{settingsOf(`"stream.kafka.topic.name":"a"`, ""), `["stream.kafka.broker.list"]: is required`},
		{settingsOf(`"stream.kafka.topic.name":"a,b","bootstrap.servers":"k:1"`, ""), "not the name of one Kafka topic"},
		{settingsOf(`"stream.kafka.topic.name":"a","stream.kafka.broker.list":"kafka"`, ""), "expected host:port"},
		{streamOf(`"stream.kafka.partition.ids":"0,x"`, ""), "expected partitions"},
		{streamOf(`"stream.kafka.partition.ids":"0-3,2"`, ""), "partition 2 is listed twice"},
		{streamOf(`"stream.kafka.isolation.level":"committed"`, ""), "read_committed"},
		{streamOf(`"stream.kafka.consumer.prop.auto.offset.reset":"smalest"`, ""), `did you mean "smallest"?`},
		{streamOf(`"`+threshold+`rows":"5","`+threshold+`segment.size":"1M"`, ""), "only one of"},
		{streamOf(`"`+threshold+`rows":"50,000"`, ""), "expected a whole number"},
		{streamOf(`"`+threshold+`segment.size":"big"`, ""), "expected a size"},
		{streamOf(`"`+threshold+`time":"0"`, ""), "positive period"},
		{streamOf(`"`+threshold+`time":"30m1h"`, ""), "positive period"},
		{streamOf(`"`+threshold+`time":"99999999999d"`, ""), "positive period"},
	} {
		_, err := Define(orders, c.text)
		wantError(t, err, c.want)
	}
	if _, err := Define(orders, `{"tableType":"REALTIME"}`); err == nil || strings.Contains(err.Error(), "misspelling") {
		t.Errorf("a known key is no misspelling: got %v", err)
	}
	_, err := Define(schemaOf("", ""), tableOf(`"upsertConfig":{}`))
	wantError(t, err, "needs primaryKeyColumns")
	_, err = Define(strings.Replace(orders, `["id"]`, `["tags"]`, 1), tableOf(`"upsertConfig":{}`))
	wantError(t, err, "is not single-value")
}

func TestUnsupportedSettingsAreRefusedByName(t *testing.T) {
	ingestion := func(keys string) string { return tableOf(`"ingestionConfig":{` + keys + `}`) }
	for text, key := range map[string]string{
		`{"tableName":"t_OFFLINE","tableType":"OFFLINE","upsertConfig":{}}`:                   "upsertConfig",
		tableOf(`"upsertConfig":{"mode":"partial","partialUpsertMergerClass":"a.B"}`):         "partialUpsertMergerClass",
		tableOf(`"upsertConfig":{"mode":"partial","postPartialUpsertTransformConfigs":[{}]}`): "postPartialUpsertTransformConfigs",
		tableOf(`"tableIndexConfig":{"aggregateMetrics":true}`):                               "aggregateMetrics",
		tableOf(`"task":{"taskTypeConfigsMap":{"PurgeTask":{}}}`):                             "PurgeTask",
		ingestion(`"enrichmentConfigs":[{}]`):                                                 "enrichmentConfigs",
		ingestion(`"streamIngestionConfig":{"streamConfigMaps":[{},{}]}`):                     "streamConfigMaps",
		settingsOf(`"streamType":"kinesis"`, ""):                                              "streamType",
	} {
		_, err := Define(orders, text)
		wantError(t, err, key+": not supported yet")
	}
}

func TestHarmlessSettingsPass(t *testing.T) {
	text := `{"tableName":"t","tableType":"REALTIME","isDimTable":false,"tenants":{"broker":"b"},"dedupConfig":{"dedupEnabled":false,"hashFunction":"NONE"},
		"segmentsConfig":{"retentionTimeUnit":"DAYS","retentionTimeValue":"5","replication":"3","schemaName":"t"},"upsertconfig":{"mode":"FULL"},
		"task":{"taskTypeConfigsMap":{"UpsertCompactionTask":{"schedule":"x"}}},"tableIndexConfig":{"aggregateMetrics":false,"optimizeDictionary":true},
		"ingestionConfig":{"continueOnError":"false","debeziumConfig":{"enabled":true,"deletes":"apply"},"streamIngestionConfig":{"streamConfigMaps":[{` +
		topicAndBroker + `,"security.protocol":"PLAINTEXT","max.poll.records":5,"auto.offset.reset":"smallest","colour":1,
		"stream.kafka.decoder.class.name":"org.apache.pinot.plugin.inputformat.json.JSONMessageDecoder"}]}}}`
	mustDefine(t, orders, text)
	table := must(ParseTable([]byte(text)))
	notes := table.Notes()
	if len(notes.Unrecognized) != 2 || notes.Unrecognized["/upsertconfig/mode"] == nil ||
		notes.Unrecognized["/ingestionConfig/streamIngestionConfig/streamConfigMaps/0/colour"] == nil {
		t.Errorf("got unrecognized %s", notes.Unrecognized)
	}
	for i, want := range []string{"retention has no effect without timeColumnName", "the start is set by", `did you mean "upsertConfig"?`} {
		if len(notes.Warnings) != 3 || !strings.Contains(notes.Warnings[i], want) {
			t.Fatalf("got warnings %q", notes.Warnings)
		}
	}
	for _, want := range []string{`"tableName":"t_REALTIME"`, `"max.poll.records":"5"`, `"schedule":"x"`, `"metadata":{}`, `"continueOnError":false`} {
		if !strings.Contains(string(table.JSON()), want) {
			t.Errorf("%s is not in %s", want, table.JSON())
		}
	}
}

func TestVariables(t *testing.T) {
	t.Setenv("GAMAY_SECRET_BROKERS", "k:1")
	t.Setenv("GAMAY_SECRET_WORD", "hunter2")
	t.Setenv("OTHER", "k:2")
	config := func(brokers string) string {
		return settingsOf(`"stream.kafka.topic.name":"a","stream.kafka.broker.list":"`+brokers+`"`, "")
	}
	for value, want := range map[string]string{"${GAMAY_SECRET_BROKERS}": "k:1", "${GAMAY_SECRET_BROKERS:k:3}": "k:1", "${GAMAY_SECRET_UNSET:k:3}": "k:3"} {
		if got := mustDefine(t, orders, config(value)).Stream.Brokers[0]; got != want {
			t.Errorf("%s: got %s", value, got)
		}
	}
	for value, want := range map[string]string{
		"${OTHER}": "only names that start with GAMAY_SECRET_", "${OTHER:k:3}": "only names", "${GAMAY_SECRET_UNSET}": "GAMAY_SECRET_UNSET is not set",
		"${GAMAY_SECRET_WORD}": "found the value of GAMAY_SECRET_WORD", "$${OTHER}": `found "${OTHER}"`,
	} {
		_, err := Define(orders, config(value))
		wantError(t, err, want)
		if stored := must(ParseTable([]byte(config(value)))).JSON(); !strings.Contains(string(stored), value) {
			t.Errorf("%s was not kept as written: %s", value, stored)
		}
	}
}

func TestSecrets(t *testing.T) {
	const settings = `"sasl.jaas.config":"password=hunter2","ssl.key.password":1234567,"ssl.truststore.password":"${GAMAY_SECRET_X:hunter2}",
		"stream.kafka.decoder.prop.schema.registry.rest.url":"http://u:hunter2@registry","key.serializer":"Bytes"`
	s, old := must(ParseSchema([]byte(orders))), must(ParseTable([]byte(streamOf(settings, ""))))
	shown := string(old.MaskedJSON())
	if strings.Contains(shown, "hunter2") || strings.Contains(shown, "1234567") || !strings.Contains(shown, `"Bytes"`) {
		t.Errorf("shown as %s", shown)
	}
	putBack := must(ParseTable(old.MaskedJSON()))
	_, err := Resolve(s, putBack)
	wantError(t, err, "is the mask of a secret")
	restored := must(putBack.WithSecretsOf(old))
	if _, err := Resolve(s, restored); err != nil || string(restored.JSON()) != string(old.JSON()) {
		t.Errorf("put back as %s, %v", restored.JSON(), err)
	}
}

func TestTableUpdates(t *testing.T) {
	const upsert, compared, timed = `"upsertConfig":{}`, `"upsertConfig":{"comparisonColumn":"v"}`, `,"segmentsConfig":{"timeColumnName":"at"}`
	for _, c := range []struct{ old, next, want string }{
		{tableOf(upsert), streamOf("", upsert), ""},
		{tableOf(compared), tableOf(`"upsertConfig":{"comparisonColumns":["v"]}` + timed), ""},
		{tableOf(""), tableOf(`"upsertConfig":{"mode":"NONE"}` + timed), ""},
		{tableOf(upsert), tableOf(""), `upsertConfig.mode: cannot change from "FULL" to "NONE"`},
		{tableOf(upsert), tableOf(compared), "comparisonColumns"},
		{tableOf(upsert), tableOf(upsert + timed), "timeColumnName"},
		{tableOf(upsert), tableOf(`"upsertConfig":{"deleteRecordColumn":"gone"}`), "deleteRecordColumn"},
		{tableOf(upsert), tableOf(`"upsertConfig":{"dropOutOfOrderRecord":true}`), "dropOutOfOrderRecord"},
		{tableOf(upsert), tableOf(`"upsertConfig":{"outOfOrderRecordColumn":"gone"}`), "outOfOrderRecordColumn"},
		{tableOf(compared), tableOf(`"upsertConfig":{"comparisonColumns":["v","at"]}`), `from "v" to "v, at"`},
		{tableOf(""), tableOf(`"dedupConfig":{}`), "dedupEnabled"},
		{tableOf(`"upsertConfig":{"mode":"PARTIAL"}`), tableOf(`"upsertConfig":{"mode":"PARTIAL","partialUpsertStrategies":{"v":"MAX"}}`), ""},
		{streamOf("", ""), strings.Replace(streamOf("", ""), "kafka:9092", "other:9092", 1), ""},
	} {
		wantError(t, must(ParseTable([]byte(c.next))).CheckUpdate(must(ParseTable([]byte(c.old)))), c.want)
	}
}

func TestSecretsAreMaskedInEveryShape(t *testing.T) {
	for _, custom := range []string{
		`"passwords":["hunter2"]`, `"credentials":{"login":{"word":"hunter2"}}`, `"db.pwd":"hunter2"`, `"passphrase":"hunter2"`,
		`"url":"jdbc:postgresql://db/shop?user=u&password=hunter2"`, `"store":"AccountName=a;AccountKey=hunter2"`,
		`"header.Authorization":"Bearer hunter2"`, `"input.fs.prop.jsonKey":"hunter2"`, `"ssl.keystore.key":"hunter2"`,
		`"stream.kafka.ssl.client.key":"hunter2"`, `"basic.auth.user.info":"u:hunter2"`, `"bearer.auth.token":"hunter2"`,
	} {
		kept, dropped := `"metadata":{"customConfigs":{`+custom+`}}`, `"unknown":{`+custom+`}`
		old := must(ParseTable([]byte(tableOf(kept + "," + dropped))))
		if shown := fmt.Sprintf("%s %s", old.MaskedJSON(), old.Notes().Unrecognized); strings.Contains(shown, "hunter2") {
			t.Errorf("shown as %s", shown)
		}
		if restored := must(must(ParseTable(old.MaskedJSON())).WithSecretsOf(old)); string(restored.JSON()) != string(old.JSON()) {
			t.Errorf("put back as %s", restored.JSON())
		}
	}
	columns := `"ingestionConfig":{"filterConfig":{"filterFunction":"password=''"},"debeziumConfig":{"columnTypes":{"password_set":"date"}},
		"complexTypeConfig":{"prefixesToRename":{"secret.":"s_"}}},"upsertConfig":{"mode":"PARTIAL","partialUpsertStrategies":{"api_token":"IGNORE"}},
		"tableIndexConfig":{"bloomFilterConfigs":{"token":{"fpp":0.1}}}`
	if shown := must(ParseTable([]byte(tableOf(columns)))).MaskedJSON(); strings.Contains(string(shown), mask) {
		t.Errorf("a column is no secret: shown as %s", shown)
	}
}

func TestTheLastOfARepeatedKeyWins(t *testing.T) {
	text := streamOf(`"stream.kafka.topic.name":"later","stream.kafka.broker.list":"kafka:9092"`, "")
	if got := mustDefine(t, orders, text).Stream.Topic; got != "later" {
		t.Errorf("got topic %q", got)
	}
	table := must(ParseTable([]byte(text)))
	if warnings := table.Notes().Warnings; len(warnings) != 2 || !strings.Contains(warnings[0], `topic.name"]: is given more than once`) {
		t.Errorf("got warnings %q", warnings)
	}
	if strings.Contains(string(table.JSON()), "orders") {
		t.Errorf("stored as %s", table.JSON())
	}
}

func TestAMisspeltConsumerPropertyIsReported(t *testing.T) {
	notes := must(ParseTable([]byte(streamOf(`"stream.kafka.consumer.prop.auto.offset.rest":"smallest",
		"stream.kafka.consumer.prop.isolation.level":"read_uncommitted","stream.kafka.consumer.prop.max.poll.records":"5"`, "")))).Notes()
	if len(notes.Unrecognized) != 2 || len(notes.Warnings) == 0 || !strings.Contains(notes.Warnings[0], `did you mean "`+startKey) {
		t.Errorf("got unrecognized %s and warnings %q", notes.Unrecognized, notes.Warnings)
	}
}
