package shell

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/gamay-db/gamay/internal/client"
	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/vector"
)

// A jsonWriter writes an object for each row, one a line, and an array around them unless asLines is set.
type jsonWriter struct {
	out     output
	asLines bool
	columns []client.Column
	keys    []string
	line    []byte // empty until the first row
}

func (w *jsonWriter) Begin(columns []client.Column) error {
	w.columns = columns
	// Readers keep only one of two equal keys, so a repeated name gets a number that no other name has.
	taken := map[string]bool{}
	for _, column := range columns {
		name := column.Name
		isGiven := func(c client.Column) bool { return c.Name == name }
		for n := 2; taken[name] || name != column.Name && slices.ContainsFunc(columns, isGiven); n++ {
			name = fmt.Sprintf("%s_%d", column.Name, n)
		}
		w.keys, taken[name] = append(w.keys, name), true
	}
	return nil
}

func (w *jsonWriter) Row(cells []json.RawMessage) error {
	switch {
	case w.asLines:
	case len(w.line) == 0:
		w.out.put("[\n")
	default:
		w.out.put(",\n")
	}
	w.line = append(w.line[:0], '{')
	for i, cell := range cells {
		if w.columns[i].Type == "JSON" && jsonpath.IsString(cell) {
			if document := jsonpath.Unquote(nil, cell); json.Valid(document) {
				cell = jsonpath.Compact(nil, document)
			}
		}
		w.line = append(append(append(vector.AppendJSONString(w.line, w.keys[i]), ':'), cell...), ',')
	}
	if w.line[len(w.line)-1] = '}'; w.out.isTerminal {
		w.line = []byte(PrintableJSON(string(w.line)))
	}
	if w.asLines {
		w.line = append(w.line, '\n')
	}
	_, err := w.out.Write(w.line)
	return err
}

func (w *jsonWriter) end() {
	switch {
	case w.asLines:
	case len(w.line) == 0:
		w.out.put("[]\n")
	default:
		w.out.put("\n]\n")
	}
}
