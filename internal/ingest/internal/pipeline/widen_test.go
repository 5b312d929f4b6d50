package pipeline

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/infer"
	"github.com/gamay-db/gamay/internal/ingest/internal/decode"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vfs"
)

const widenedConfig = `{"tableName": "t", "tableType": "REALTIME", "ingestionConfig": {"debeziumConfig": {"autoAddColumns": true}}}`

// A widening is a table that takes the fields whose names begin with "good", and declines the others.
type widening struct {
	*Pipeline
	t       *testing.T
	columns []string
	offered int
}

func newWidening(t *testing.T) *widening {
	w, quiet := &widening{t: t, columns: []string{"id"}}, slog.New(slog.DiscardHandler)
	store, err := table.Open(vfs.NewMem(), "t", w.definition(), quiet)
	w.check(err)
	t.Cleanup(func() { w.check(store.Close()) })
	w.Pipeline, err = New(store, Options{Limits: decode.Limits{MessageBytes: 1 << 20, JSONNesting: 8}, AddColumns: w.addColumns}, quiet)
	w.check(err)
	return w
}

func (w *widening) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *widening) definition() *schema.Definition {
	var specs []string
	for _, name := range w.columns {
		specs = append(specs, fmt.Sprintf(`{"name": %q, "dataType": "JSON"}`, name))
	}
	def, err := schema.Define(`{"schemaName": "t", "dimensionFieldSpecs": [`+strings.Join(specs, ",")+`]}`, widenedConfig)
	w.check(err)
	return def
}

func (w *widening) addColumns(_ context.Context, fields []infer.Field) error {
	before := len(w.columns)
	for _, f := range fields {
		if w.offered++; strings.HasPrefix(f.Name, "good") {
			w.columns = append(w.columns, f.Name)
		}
	}
	if len(w.columns) == before {
		return nil
	}
	return w.table.Redefine(w.definition())
}

// push applies messages as one batch, and returns how many fields were offered for it.
func (w *widening) push(messages ...string) int {
	w.offered = 0
	_, err := w.Run(w.t.Context(), nil, func(_ context.Context, run *Run) error {
		writer := run.NewWriter()
		for _, message := range messages {
			if err := writer.Write(&decode.Message{Value: []byte(message), Partition: -1}); err != nil {
				return err
			}
		}
		return writer.Flush()
	})
	w.check(err)
	return w.offered
}

// messageWith returns a message with so many fields, each named by a prefix and its number.
func messageWith(fields int, prefix string) string {
	value := []byte(`{"id":1`)
	for i := range fields {
		value = fmt.Appendf(value, `,"%s%d":1`, prefix, i)
	}
	return string(value) + "}"
}

// Messages whose names are data, such as ids, bring new fields for ever.
func TestDeclinedFieldsAreRememberedUpToABound(t *testing.T) {
	const fields, others = 200, 60
	w := newWidening(t)
	offersFor := func(message int) int { return w.push(messageWith(fields, fmt.Sprintf("f%d_", message))) }
	if first, again := offersFor(0), offersFor(0); first != fields || again != 0 {
		t.Fatalf("%d new fields were offered %d times, and then %d", fields, first, again)
	}
	for message := range others {
		offersFor(1 + message)
	}
	if offersFor(0) != fields {
		t.Errorf("the first names are still held after %d others", others*fields)
	}
}

func TestNothingEarlierInABatchHidesANewField(t *testing.T) {
	for name, earlier := range map[string]string{
		"declined fields":             messageWith(300, "bad"),
		"more than can be remembered": messageWith(mostOffers+1, "bad"),
		"hidden fields":               `{"schema":null,"payload":{"op":"c","after":` + messageWith(300, "__header$") + `}}`,
		"a null":                      `{"good":null}`,
		"an empty array":              `{"good":[ ]}`,
		"an array of nulls":           `{"good":[null, null]}`,
	} {
		t.Run(name, func(t *testing.T) {
			w := newWidening(t)
			if w.push(earlier, `{"id":2,"good":[1]}`); !slices.Equal(w.columns, []string{"id", "good"}) {
				t.Errorf("the table has the columns %v", w.columns)
			}
		})
	}
}
