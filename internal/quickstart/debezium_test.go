package quickstart

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

func decode[Payload any](t *testing.T, text []byte) message[Payload] {
	t.Helper()
	var m message[Payload]
	if err := json.Unmarshal(text, &m); err != nil {
		t.Fatal(err)
	}
	return m
}

func sampleRecords(t *testing.T) []*kgo.Record {
	t.Helper()
	c, now := newConnector(), time.UnixMilli(1_700_000_000_000)
	placed := order{ID: 7, Status: "PLACED", Quantity: 2, Amount: 1905}
	records, err := c.snapshot([]row{customer{ID: 1}, customer{ID: 2}, product{ID: 1}, product{ID: 2}, product{ID: 3}, placed}, now)
	if err != nil {
		t.Fatal(err)
	}
	for _, kind := range []op{opUpdate, opDelete} {
		more, err := c.transaction([]change{{kind, placed}}, now)
		if err != nil {
			t.Fatal(err)
		}
		records = append(records, more...)
	}
	return records
}

func TestEventsAreThoseOfThePostgresConnector(t *testing.T) {
	records := sampleRecords(t)
	type event struct {
		Op            string
		Before, After json.RawMessage
		Source        struct{ Snapshot, Sequence string }
	}
	var events []event
	var positions []string
	for _, record := range records[:len(records)-1] {
		e := decode[event](t, record.Value).Payload
		events, positions = append(events, e), append(positions, e.Op+" "+e.Source.Snapshot+" "+e.Source.Sequence)
	}
	want := []string{
		`r first [null,"24000000"]`,
		`r last_in_data_collection [null,"24000000"]`,
		`r first_in_data_collection [null,"24000000"]`,
		`r true [null,"24000000"]`,
		`r last_in_data_collection [null,"24000000"]`,
		`r last [null,"24000000"]`,
		`u false [null,"24000168"]`,
		`d false ["24000336","24000504"]`,
	}
	if !slices.Equal(positions, want) {
		t.Fatalf("got %q, want %q", positions, want)
	}

	if update := events[6]; string(update.Before) != "null" || !bytes.Contains(update.After, []byte(`"amount":"19.05"`)) {
		t.Errorf("update from %s to %s", update.Before, update.After)
	}
	if del := events[7]; string(del.After) != "null" || !bytes.HasPrefix(del.Before, []byte(`{"id":7,`)) || bytes.Contains(del.Before, []byte("PLACED")) {
		t.Errorf("delete from %s to %s, want only the key before", del.Before, del.After)
	}
	tombstone := records[8]
	if tombstone.Value != nil || tombstone.Topic != "shop.public.orders" || decode[primaryKey](t, tombstone.Key).Payload.ID != 7 {
		t.Errorf("tombstone in %s: %s, %s", tombstone.Topic, tombstone.Key, tombstone.Value)
	}
}

func TestPayloadsFollowTheirSchemas(t *testing.T) {
	for _, record := range sampleRecords(t) {
		for _, text := range [][]byte{record.Key, record.Value} {
			if text != nil {
				m := decode[any](t, text)
				checkValue(t, m.Schema, m.Payload)
			}
		}
	}
}

func checkValue(t *testing.T, schema field, value any) {
	t.Helper()
	var fits bool
	switch v := value.(type) {
	case nil:
		fits = schema.Optional
	case string:
		fits = schema.Type == "string"
	case float64:
		fits = schema.Type == "int32" || schema.Type == "int64"
	case map[string]any:
		var names []string
		for _, f := range schema.Fields {
			checkValue(t, f, v[f.Name])
			names = append(names, f.Name)
		}
		slices.Sort(names)
		fits = slices.Equal(names, slices.Sorted(maps.Keys(v)))
	}
	if !fits {
		t.Errorf("%v does not fit %+v", value, schema)
	}
}
