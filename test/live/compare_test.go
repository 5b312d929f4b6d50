package live

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gamay-db/gamay/test/internal/stack"
)

// A row holds each column's value as text, or nil for NULL.
type row []*string

// read asks the database itself what a table holds.
func (s *source) read(t *testing.T, tb *table) (rows []row) {
	var expressions []string
	for _, c := range s.columnsOf(tb) {
		expressions = append(expressions, "concat("+strings.ReplaceAll(cmp.Or(c.read, "%"), "%", c.name)+")")
		if s.Database == live.Postgres { // whose concat gives '' for NULL
			expressions[len(expressions)-1] = fmt.Sprintf("CASE WHEN %s IS NOT NULL THEN %s END", c.name, expressions[len(expressions)-1])
		}
	}
	result, err := s.QueryContext(ctx, "SELECT "+strings.Join(expressions, ", ")+" FROM "+tb.name)
	check(t, err)
	defer result.Close()
	for result.Next() {
		cells := make(row, len(expressions))
		targets := make([]any, len(cells))
		for i := range cells {
			targets[i] = &cells[i]
		}
		check(t, result.Scan(targets...))
		rows = append(rows, cells)
	}
	check(t, result.Err())
	return rows
}

// straggle is how long after the mark a record of another topic or partition may still arrive. A passing run does not
// wait for it.
const straggle = 30 * time.Second

func (r *route) compare(t *testing.T, marked time.Time) {
	ctx, cancel := context.WithDeadline(ctx, marked.Add(straggle))
	defer cancel()
	for _, tb := range r.tables() {
		want := r.source.read(t, tb)
		err := stack.Await(ctx, func(context.Context) error { return r.differences(tb, want) })
		if err != nil {
			t.Errorf("table %s: %v", tb.name, err)
		}
	}
}

func (r *route) differences(tb *table, want []row) error {
	answer, err := r.gamay.query(ctx, tb.name, "SELECT * FROM "+tb.name+" LIMIT 100000")
	if err != nil {
		return err
	}
	columns := r.source.columnsOf(tb)
	if got, want := answer.DataSchema.ColumnNames, names(columns); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		return fmt.Errorf("the columns are %v; want %v", got, want)
	}
	got := make([]row, len(answer.Rows))
	for _, c := range columns {
		at := slices.Index(answer.DataSchema.ColumnNames, c.name)
		if dataType := answer.DataSchema.ColumnDataTypes[at]; dataType != c.gamay {
			return stack.Final(fmt.Errorf("column %s is %s; want %s", c.name, dataType, c.gamay))
		}
		for i, cells := range answer.Rows {
			got[i] = append(got[i], textOf(cells[at]))
		}
	}
	if list := differences(columns, len(tb.key()), got, want); len(list) > 0 {
		return fmt.Errorf("%d differences in %d rows:\n%s", len(list), len(want), strings.Join(list[:min(len(list), 8)], "\n"))
	}
	return nil
}

func textOf(cell json.RawMessage) (text *string) {
	if json.Unmarshal(cell, &text) != nil { // neither a string nor null
		return new(string(cell))
	}
	return text
}

// differences compares rows whose first columns are their key.
func differences(columns []column, keyLength int, got, want []row) (list []string) {
	keyOf := func(cells row) (key string) {
		for i, c := range columns[:keyLength] {
			key += "/" + canonical(c.gamay, cells[i])
		}
		return "key " + key[1:]
	}
	byKey := map[string]row{}
	for _, cells := range got {
		key := keyOf(cells)
		if byKey[key] != nil {
			list = append(list, key+" is there twice")
		}
		byKey[key] = cells
	}
	for _, wanted := range want {
		key := keyOf(wanted)
		cells := byKey[key]
		if delete(byKey, key); cells == nil {
			list = append(list, key+" is missing")
			continue
		}
		for i, c := range columns {
			if got, want := canonical(c.gamay, cells[i]), canonical(c.gamay, wanted[i]); got != want {
				list = append(list, fmt.Sprintf("%s: %s is %.80s; want %.80s", key, c.name, got, want))
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		list = append(list, key+" is not in the source")
	}
	return list
}

// canonical gives equal values of a type the same text, whoever spelled them. It rounds nothing.
func canonical(dataType string, cell *string) string {
	if cell == nil {
		return "NULL"
	}
	text := *cell
	switch dataType {
	case "STRING", "UUID":
		return strconv.Quote(text)
	case "BYTES":
		return strings.ToLower(text)
	case "BOOLEAN":
		return fmt.Sprint(must(strconv.ParseBool(text)))
	case "FLOAT", "DOUBLE":
		bits := map[string]int{"FLOAT": 32, "DOUBLE": 64}[dataType]
		return strconv.FormatFloat(must(strconv.ParseFloat(text, bits)), 'g', -1, bits)
	case "TIMESTAMP":
		return must(time.Parse(time.DateTime, text)).Format(time.RFC3339Nano)
	case "INT", "LONG", "BIG_DECIMAL":
		if number, ok := new(big.Rat).SetString(text); ok {
			digits, _ := number.FloatPrec()
			return number.FloatString(digits)
		}
		return "not a number: " + text
	default: // JSON and arrays
		var value any
		decoder := json.NewDecoder(strings.NewReader(text))
		if decoder.UseNumber(); decoder.Decode(&value) != nil {
			return "not JSON: " + text
		}
		return toJSON(value)
	}
}
