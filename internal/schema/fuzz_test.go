package schema

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/gamay-db/gamay/internal/vector"
)

const (
	richSchema = `{"schemaName":"t","enableColumnBasedNullHandling":true,"primaryKeyColumns":["id"],"columnOrder":["v","id"],"tags":["a"],"z":1,
	"dimensionFieldSpecs":[{"name":"id","dataType":"INT","notNull":true},{"name":"doc","dataType":"JSON"},{"name":"gone","dataType":"BOOLEAN"},
		{"name":"x","dataType":"string","maxLength":"3","maxLengthExceedStrategy":"ERROR","singleValueField":"FALSE","defaultNullValue":"n","transformFunction":"y"}],
	"metricFieldSpecs":[{"name":"v","dataType":"LONG","defaultNullValue":7}],
	"dateTimeFieldSpecs":[{"name":"at","dataType":"STRING","format":"1:DAYS:SIMPLE_DATE_FORMAT:yyyy-MM-dd tz(UTC)","granularity":"1:DAYS"}]}`
	legacyTime = `"timeFieldSpec":{"incomingGranularitySpec":{"name":"a","dataType":"LONG","timeType":"SECONDS"},` +
		`"outgoingGranularitySpec":{"name":"b","dataType":"INT","timeType":"DAYS","timeUnitSize":2}}`
	richIndexes = `"tableIndexConfig":{"invertedIndexColumns":["x"],"sortedColumn":["v"],"bloomFilterConfigs":{"id":{"fpp":0.1}},` +
		`"jsonIndexConfigs":{"doc":{"maxLevels":2,"includePaths":["$.a"]}}},"fieldConfigList":[{"name":"v","indexes":{"range":{}}}]`
	richIngestion = `"ingestionConfig":{"filterConfig":{"filterFunction":"v < 0"},"transformConfigs":[{"columnName":"v","transformFunction":"1"}],` +
		`"complexTypeConfig":{"fieldsToUnnest":["a"],"prefixesToRename":{"after.":""}},"debeziumConfig":{"columnTypes":{"v":"decimal(2)"},"deletes":"ignore"}}`
)

// What is accepted is stored in a form that means the same, and a mistake in the JSON itself has a place in the text.
func FuzzConfigs(f *testing.F) {
	f.Add(schemaOf("", legacyTime), "\ufeff"+plainTable)
	f.Add("{\n\"é\": [1,]}", "\xff\xfe{\x00}\x00")
	for _, table := range []string{
		streamOf(`"realtime.segment.flush.threshold.time":"1h30m","realtime.segment.flush.threshold.segment.size":"1.5G","ssl.key.password":"x",`+
			`"stream.kafka.consumer.prop.auto.offset.reset":"2d","stream.kafka.partition.ids":"0-2,7","a":"${GAMAY_SECRET_A:b}"`, `"upsertConfig":{"mode":null},"routing":{"a":null}`),
		tableOf(`"upsertConfig":{"mode":"PARTIAL","comparisonColumns":["at"],"deleteRecordColumn":"gone","partialUpsertStrategies":{"v":"INCREMENT"}},` + richIndexes),
		tableOf(`"dedupConfig":{},"segmentsConfig":{"timeColumnName":"at","retentionTimeUnit":"DAYS","retentionTimeValue":"5","replication":"2"},` + richIngestion),
		tableOf(`"upsertConfig":{},"ingestionConfig":{"postgresConfig":{"url":"postgres://u:p@h/d","table":"s.t","mirror":"m"}}`),
	} {
		f.Add(richSchema, table)
	}
	f.Fuzz(func(t *testing.T, schemaText, tableText string) {
		s, errSchema := ParseSchema([]byte(schemaText))
		table, errTable := ParseTable([]byte(tableText))
		wantAPlaceInTheText(t, schemaText, errSchema)
		wantAPlaceInTheText(t, tableText, errTable)
		var storedSchema *Schema
		var storedTable *Table
		if errSchema == nil {
			storedSchema = must(ParseSchema(s.JSON()))
			if string(storedSchema.JSON()) != string(s.JSON()) || len(storedSchema.Notes().Unrecognized) > 0 {
				t.Fatalf("%s became %s", s.JSON(), storedSchema.JSON())
			}
		}
		if errTable == nil {
			storedTable = must(ParseTable(table.JSON()))
			if string(storedTable.JSON()) != string(table.JSON()) || len(storedTable.Notes().Unrecognized) > 0 {
				t.Fatalf("%s became %s", table.JSON(), storedTable.JSON())
			}
			if back := must(must(ParseTable(table.MaskedJSON())).WithSecretsOf(table)); string(back.MaskedJSON()) != string(table.MaskedJSON()) {
				t.Fatalf("%s, put back, became %s", table.MaskedJSON(), back.MaskedJSON())
			}
		}
		if errSchema != nil || errTable != nil {
			return
		}
		if def, err := Resolve(s, table); err == nil {
			if stored := must(Resolve(storedSchema, storedTable)); !reflect.DeepEqual(def, stored) && asJSON(def) != asJSON(stored) {
				t.Fatalf("a restart turns\n%+v into\n%+v", def, stored)
			}
		}
	})
}

// asJSON tells apart less than DeepEqual does, to which a default of NaN is not itself.
func asJSON(def *Definition) string {
	rest := *def
	rest.Columns = nil
	return fmt.Sprint(def.Columns, def.Time, string(must(json.Marshal(rest))))
}

func wantAPlaceInTheText(t *testing.T, text string, err error) {
	var line, column int
	if err == nil {
		return
	} else if n, _ := fmt.Sscanf(err.Error(), "line %d, column %d:", &line, &column); n == 2 &&
		(line < 1 || line > 1+strings.Count(text, "\n") || column < 1 || column > 1+len(text)) {
		t.Fatalf("%q has no such place: %v", text, err)
	}
}

// Retention and hybrid tables compare a column's values in place of their times.
func FuzzTimeFormat(f *testing.F) {
	for _, format := range []string{"5:MINUTES:EPOCH", "EPOCH|DAYS|7", "SIMPLE_DATE_FORMAT|yyyyMMddHH|Asia/Tokyo", "1:DAYS:SIMPLE_DATE_FORMAT:yyyy-MM-dd'T'HH:mm:ss.SSS tz(UTC)"} {
		f.Add(format, uint8(0), uint32(1_700_000_000), uint32(90_000))
		f.Add(format, uint8(1), uint32(1_000_000_000), uint32(1))
	}
	f.Fuzz(func(t *testing.T, text string, typ uint8, seconds, later uint32) {
		format, err := parseFormat(text)
		if err != nil {
			return
		}
		format.dataType = []vector.Type{vector.String, vector.Long, vector.Int, vector.Double}[typ%4]
		at := time.Unix(int64(seconds), 0)
		early, ok := format.Cutoff(at)
		if !ok {
			return
		}
		const clocksGoBack = 25 * time.Hour
		if late, ok := format.Cutoff(at.Add(clocksGoBack + time.Duration(later)*time.Second)); ok && early.Compare(late) > 0 {
			t.Fatalf("%s comes after %s", early, late)
		}
		if back, ok := format.Before(early, 0); ok && back.Compare(early) > 0 {
			t.Fatalf("%s is read as %s", early, back)
		}
	})
}

func FuzzProperties(f *testing.F) {
	f.Add("# a\nsecurity.protocol = SASL_SSL\nsasl.jaas.config: a \\\n  b\\n\r\n", `p\w"`)
	f.Fuzz(func(t *testing.T, text, value string) {
		if stream, _, err := ParseConnection("a:1", []byte(text)); err == nil && fmt.Sprint(stream.Brokers) != "[a:1]" {
			t.Fatalf("the brokers became %q", stream.Brokers)
		}
		value = "<" + value + ">"
		escaped := strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`).Replace(value)
		if got, err := parseProperties("key = " + escaped + "\n"); got["key"] != value {
			t.Fatalf("%q is read as %q, %v", value, got, err)
		}
	})
}
