package define

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/infer"
	"github.com/gamay-db/gamay/internal/vector"
)

func TestNewFieldsBecomeColumnsUpToABound(t *testing.T) {
	const config = `{"tableName":"t","tableType":"REALTIME","ingestionConfig":{"debeziumConfig":{"autoAddColumns":true}}}`
	var fields []infer.Field
	for _, name := range []string{"no name", "a", "b", "c", "d"} {
		fields = append(fields, infer.Field{Name: name, Type: vector.Long})
	}
	for _, c := range []struct {
		columns int
		added   []string
		logged  string
	}{
		{mostColumns - 2, []string{"a", "b"}, "field=c others=1"},
		{mostColumns, nil, `field="no name" others=4`},
		{mostColumns + 1, nil, `field="no name" others=4`}, // its user has made it so wide
	} {
		var specs []string
		for i := range c.columns {
			specs = append(specs, fmt.Sprintf(`{"name":"c%d","dataType":"LONG"}`, i))
		}
		text := []byte(`{"schemaName":"t","dimensionFieldSpecs":[` + strings.Join(specs, ",") + `]}`)
		asker, err := Parse("t", text, []byte(config))
		if err != nil {
			t.Fatal(err)
		}
		state := &catalog.State{Schemas: map[string]json.RawMessage{"t": text}, Tables: map[string]catalog.Table{"t": {Config: []byte(config)}}}
		var log strings.Builder
		d, added, err := Widen(t.Context(), state, asker, fields, slog.New(slog.NewTextHandler(&log, nil)))
		if err != nil || !slices.Equal(added, c.added) || (d != nil) != (c.added != nil) || d != nil && len(d.Defs[0].Columns) != mostColumns {
			t.Errorf("a table of %d columns gains %v: %v", c.columns, added, err)
		}
		if !strings.Contains(log.String(), c.logged) || !strings.Contains(log.String(), "2000 columns") {
			t.Errorf("a table of %d columns logs %s", c.columns, &log)
		}
	}
}
