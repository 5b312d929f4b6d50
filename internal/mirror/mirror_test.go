package mirror

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/infer"
	"github.com/gamay-db/gamay/internal/ingest"
)

// The command's tests, in cmd/gamay, cover the way through Kafka and a server.

func planRows(o Options, key string, rows ...string) *Match {
	topic := &Match{Name: "shop.public.orders"}
	var records []ingest.Record
	for _, row := range rows {
		records = append(records, ingest.Record{Key: []byte(key), Value: []byte(row)})
	}
	o.planFrom(topic, records, map[string]string{"stream.kafka.broker.list": "localhost:9092", "stream.kafka.topic.name": topic.Name})
	return topic
}

// Planning ends with the checks that a server makes, so a name that it would refuse fails the topic.
func TestAnyNamesGiveATable(t *testing.T) {
	parts := []string{"a", "A", "é", "\u0301", "東", "7", " ", "\t", "\x1b", "\u202e", "_", "__", "-", ".", "$", `"`, "'", `\`, "[", "*", "/",
		"__key", "$docId", "__header$", "__KEYS", "_REALTIME", "_offline", "payload", "select", strings.Repeat("é", 99)}
	random := rand.New(rand.NewPCG(1, 2))
	name := func() (name string) {
		for range random.IntN(4) {
			name += parts[random.IntN(len(parts))]
		}
		return name
	}
	for range 200 {
		key := "k" + name()
		row := map[string]any{key: 1, name(): 1, name(): 1, name(): 1}
		keyText, _ := json.Marshal(map[string]int{key: 1})
		event, _ := json.Marshal(map[string]any{"op": "c", "after": row, "source": map[string]string{"table": name()}})
		maps.DeleteFunc(row, func(field string, _ any) bool { return infer.IsHidden(field) })
		if topic := planRows(Options{}, string(keyText), string(event)); topic.Outcome != Planned || len(topic.Table.Columns) != len(row) {
			t.Fatalf("%s: %s", event, topic.Reason)
		}
	}
}

func TestColumnPatterns(t *testing.T) {
	for pattern, want := range map[string]string{
		"email": "Email", "orders.EMAIL": "Email", "eu_orders.email": "Email", "public.orders.email": "Email", "shop.*.email": "Email",
		"*_at": "made_at paid_at", "a.b": "a.b", "users.email": "", "rders.email": "", "mail": "",
	} {
		topic := planRows(Options{Exclude: []string{pattern}, TablePrefix: "eu_"}, `{"id":1}`, `{"id":1,"Email":"x","made_at":1,"paid_at":2,"a.b":3}`)
		if got := strings.Join(topic.Table.Excluded, " "); got != want {
			t.Errorf("%q excludes %q, want %q", pattern, got, want)
		}
		def, err := topic.Table.Define()
		if err != nil {
			t.Fatal(err)
		}
		for _, field := range topic.Table.Excluded {
			if !def.Debezium.Excludes(field) {
				t.Errorf("with %q, autoAddColumns would bring %s back", pattern, field)
			}
		}
	}
}

func TestWarnsThatArraysLoseTheirNulls(t *testing.T) {
	const row, advice = `{"id":1,"tags":["a",null],"sizes":[1]}`, "orders.tags=JSON,orders.sizes=JSON"
	if got := strings.Join(planRows(Options{}, `{"id":1}`, row).Warnings, "\n"); !strings.Contains(got, "--column-type '"+advice+"'") {
		t.Errorf("got the warnings %q", got)
	}
	topic := planRows(Options{ColumnTypes: strings.Split(advice, ",")}, `{"id":1}`, row)
	if topic.Outcome != Planned || len(topic.Warnings) > 0 || topic.Table.Columns[1].Type.String() != "JSON" {
		t.Errorf("with that advice: %+v, %+v", topic, topic.Table.Columns)
	}
}
