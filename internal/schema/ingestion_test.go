package schema

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gamay-db/gamay/internal/vector"
)

const withNulls = `"tableIndexConfig":{"nullHandlingEnabled":true}`

func partialOf(keys string) string {
	return tableOf(`"upsertConfig":{"mode":"PARTIAL"` + after(keys) + `},` + withNulls)
}

func TestKeyRules(t *testing.T) {
	// at doc gone id tags total v
	got := mustDefine(t, orders, partialOf(`"comparisonColumns":["v","at"],"outOfOrderRecordColumn":"gone",
		"defaultPartialUpsertStrategy":"ignore","partialUpsertStrategies":{"total":"INCREMENT","tags":"union"}`)).Upsert
	want := &Upsert{
		ComparisonColumns: []int{6, 0}, DeleteColumn: -1, OutOfOrderColumn: 2,
		Strategies: []Strategy{Overwrite, Ignore, Overwrite, Overwrite, Union, Increment, Overwrite},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if def := mustDefine(t, orders, tableOf(`"dedupConfig":{"metadataTTL":5}`)); !def.Dedup || def.Upsert != nil || !slices.Equal(def.Key, []int{3}) {
		t.Errorf("dedup: got %+v", def)
	}
}

func TestIngestionSettings(t *testing.T) {
	def := mustDefine(t, orders, tableOf(`"ingestionConfig":{"continueOnError":true,
		"complexTypeConfig":{"fieldsToUnnest":["a","a.b"],"prefixesToRename":{"after.":""}},
		"debeziumConfig":{"deletes":"IGNORE","autoAddColumns":true,"unavailableValuePlaceholder":"?","excludeColumns":["Pass*"],
			"columnTypes":{"a":"decimal(2)","b":"DECIMAL(10, -3)","c":"date","d":"timestamp(us)","e":"time(ms)"}}}`))
	debezium := Debezium{IgnoreDeletes: true, AutoAddColumns: true, Placeholder: "?", ExcludeColumns: []string{"pass*"}, ColumnTypes: map[string]FieldType{
		"a": {KindDecimal, 2, 0}, "b": {KindDecimal, -3, 0}, "c": {KindDate, 0, 0}, "d": {KindTimestamp, 0, time.Microsecond}, "e": {KindTime, 0, time.Millisecond},
	}}
	flatten := &Flatten{".", []string{"a", "a.b"}, "NON_PRIMITIVE", map[string]string{"after.": ""}}
	if !def.ContinueOnError || !reflect.DeepEqual(def.Debezium, debezium) || !reflect.DeepEqual(def.Flatten, flatten) {
		t.Errorf("got %+v and %+v", def.Debezium, def.Flatten)
	}
	if !def.Debezium.Excludes("PASSWORD") || def.Debezium.Excludes("bypass") {
		t.Error("a pattern matches whole names, in any letter case")
	}
}

func TestOnlyStoredStreamSettingsArePassedOn(t *testing.T) {
	t.Setenv("GAMAY_SECRET_JAAS", "login")
	stream := mustDefine(t, orders, settingsOf(`"stream.kafka.topic.name":"a","stream.kafka.broker.list":"SASL_SSL://k:1","colour":"red",
		"sasl.jaas.config":"${GAMAY_SECRET_JAAS}","stream.kafka.metadata.populate":true,"stopOnDecodeError":"true"`, "")).Stream
	if _, passed := stream.Properties["colour"]; passed || stream.Properties["sasl.jaas.config"] != "login" ||
		stream.Brokers[0] != "k:1" || !stream.PopulateMetadata || !stream.StopOnDecodeError {
		t.Errorf("got %+v", stream)
	}
}

func TestBadIngestionSettings(t *testing.T) {
	debezium := func(keys string) string { return tableOf(`"ingestionConfig":{"debeziumConfig":{` + keys + `}}`) }
	retention := func(unit, value string) string {
		return tableOf(`"segmentsConfig":{"timeColumnName":"at","retentionTimeUnit":"` + unit + `","retentionTimeValue":"` + value + `"}`)
	}
	for _, c := range []struct{ text, want string }{
		{tableOf(`"upsertConfig":{"mode":"PARTIAL"}`), "PARTIAL must tell a missing value from a default"},
		{partialOf(`"partialUpsertStrategies":{"id":"MAX"}`), "it is a key or comparison column"},
		{partialOf(`"partialUpsertStrategies":{"totl":"MAX"}`), `did you mean "total"?`},
		{partialOf(`"partialUpsertStrategies":{"v":"SUM"}`), "partialUpsertStrategies.v: expected one of"},
		{partialOf(`"partialUpsertStrategies":{"v":"APPEND"}`), "APPEND needs a multi-value column"},
		{partialOf(`"partialUpsertStrategies":{"tags":"MAX"}`), "MAX needs a single value"},
		{partialOf(`"defaultPartialUpsertStrategy":"INCREMENT"`), "defaultPartialUpsertStrategy: INCREMENT needs a single number"},
		{partialOf(`"comparisonColumns":["v","v"]`), "listed twice"},
		{partialOf(`"outOfOrderRecordColumn":"v"`), "is not a single BOOLEAN"},
		{partialOf(`"outOfOrderRecordColumn":"gone","deleteRecordColumn":"gone"`), "with no other role"},
		{partialOf(`"outOfOrderRecordColumn":"gone","dropOutOfOrderRecord":true`), "contradicts outOfOrderRecordColumn"},
		{tableOf(`"upsertConfig":{},"dedupConfig":{}`), "contradicts upsertConfig"},
		{`{"tableName":"t","tableType":"OFFLINE","dedupConfig":{}}`, "only a REALTIME table"},
		{`{"tableName":"t_REALTIME","tableType":"OFFLINE"}`, "ends in a table type"},
		{debezium(`"columnTypes":{"a":"timestamp"}`), "columnTypes.a: expected decimal(SCALE)"},
		{debezium(`"truncates":"skip"`), "expected one of apply, ignore"},
		{debezium(`"unavailableValuePlaceholder":""`), "must not be empty"},
		{debezium(`"excludeColumns":["[a"]`), "excludeColumns[0]"},
		{tableOf(`"ingestionConfig":{"complexTypeConfig":{"prefixesToRename":{"tot":"x"}}}`), `column "total" starts with "tot"`},
		{retention("WEEKS", "1"), "retentionTimeUnit: expected one of"},
		{retention("DAYS", "0"), "retentionTimeValue: expected a whole number"},
	} {
		_, err := Define(orders, c.text)
		wantError(t, err, c.want)
	}
}

func timedSchema(dataType, format string) string {
	return schemaOf("", `"primaryKeyColumns":["id"],"dateTimeFieldSpecs":[{"name":"at","dataType":"`+dataType+`","format":"`+format+`"}]`)
}

func TestRetention(t *testing.T) {
	const kept = `"segmentsConfig":{"timeColumnName":"at","retentionTimeUnit":"days","retentionTimeValue":2`
	upsert := tableOf(kept + `},"upsertConfig":{}`)
	for text, want := range map[string]time.Duration{
		upsert: 48 * time.Hour, tableOf(kept + `000000}`): 0,
		`{"tableName":"t","tableType":"OFFLINE",` + kept + `}}`:                             48 * time.Hour,
		`{"tableName":"t","tableType":"OFFLINE",` + kept + `,"segmentPushType":"REFRESH"}}`: 0,
	} {
		if got := mustDefine(t, orders, text).Retention; got != want {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
	if warnings := must(ParseTable([]byte(upsert))).Notes().Warnings; len(warnings) != 1 || !strings.Contains(warnings[0], "live rows of this upsert table will expire") {
		t.Errorf("got warnings %q", warnings)
	}
	for _, c := range [][2]string{{"STRING", "EPOCH"}, {"INT", "EPOCH"}, {"STRING", "SIMPLE_DATE_FORMAT|yyyy-MMM-dd"}, {"STRING", "SIMPLE_DATE_FORMAT|yyyy|Mars"}} {
		_, err := Define(timedSchema(c[0], c[1]), upsert)
		wantError(t, err, "retention needs a time column whose values order as their times do")
	}
}

func TestTimeFormats(t *testing.T) {
	instant := time.Date(2024, 3, 1, 22, 5, 9, 7e6, time.UTC)
	for _, c := range []struct{ dataType, format, cutoff, dayBefore string }{
		{"TIMESTAMP", "TIMESTAMP", "2024-03-01 22:05:09.007", "2024-02-29 22:05:09.007"},
		{"LONG", "TIMESTAMP", "1709330709007", "1709244309007"},
		{"LONG", "EPOCH|NANOSECONDS", "1709330709007000000", "1709244309007000000"},
		{"INT", "5:MINUTES:EPOCH", "5697769", "5697481"},
		{"DOUBLE", "1:DAYS:EPOCH", "19783", "19782"},
		{"INT", "1:DAYS:SIMPLE_DATE_FORMAT:yyyyMMdd tz(Asia/Tokyo)", "20240302", "20240301"},
		{"INT", "1:DAYS:SIMPLE_DATE_FORMAT:yyyyMMdd  tz( Asia/Tokyo )", "20240302", "20240301"},
		{"STRING", "SIMPLE_DATE_FORMAT|yyyy-MM-dd'T'HH:mm:ss.SSS'Z'", "2024-03-01T22:05:09.007Z", "2024-02-29T22:05:09.007Z"},
	} {
		def := mustDefine(t, timedSchema(c.dataType, c.format), tableOf(`"segmentsConfig":{"timeColumnName":"at"}`))
		cutoff, _ := def.Time.Cutoff(instant)
		before, _ := def.Time.Before(cutoff, def.Time.BoundaryLag)
		dataType := def.Columns[def.TimeColumn].Type
		if got, want := []vector.Value{cutoff, before}, []vector.Value{must(vector.Parse(dataType, c.cutoff)), must(vector.Parse(dataType, c.dayBefore))}; !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, want %v", c.format, got, want)
		}
		if x, ok := def.Time.Before(def.Columns[def.TimeColumn].Default, time.Hour); ok && x.Compare(before) >= 0 {
			t.Errorf("%s: the default is taken for the time %v", c.format, x)
		}
	}
}

func TestAddedDimensionsKeepTheColumnOrder(t *testing.T) {
	for order, want := range map[string]string{``: "a id m", `"columnOrder":["m"]`: "m id a"} {
		narrow := must(ParseSchema([]byte(schemaOf(`{"name":"m","dataType":"INT"}`, order))))
		wide := must(narrow.WithDimensions(Column{Name: "a", Type: vector.ListOf(vector.Long)}))
		var names []string
		for _, f := range wide.fields {
			names = append(names, f.Name)
		}
		if got := strings.Join(names, " "); got != want || wide.fields[wide.places["a"]].Type != vector.ListOf(vector.Long) {
			t.Errorf("got columns %s of %s", got, wide.JSON())
		}
		_, err := wide.WithDimensions(Column{Name: "two words", Type: vector.Int})
		wantError(t, err, "holds whitespace")
	}
}
