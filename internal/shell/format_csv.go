package shell

import (
	"encoding/json"
	"strings"

	"github.com/gamay-db/gamay/internal/client"
	"github.com/gamay-db/gamay/internal/jsonpath"
)

// A csvWriter writes NULL as nothing and empty text as "", which encoding/csv cannot.
type csvWriter struct{ out output }

func (w *csvWriter) Begin(columns []client.Column) error {
	for i, column := range columns {
		w.separate(i)
		w.text(column.Name)
	}
	return w.out.endLine()
}

func (w *csvWriter) Row(cells []json.RawMessage) error {
	for i, cell := range cells {
		if w.separate(i); !jsonpath.IsNull(cell) {
			w.text(textOf(cell))
		}
	}
	return w.out.endLine()
}

func (w *csvWriter) end() {}

func (w *csvWriter) separate(column int) {
	if column > 0 {
		w.out.put(",")
	}
}

func (w *csvWriter) text(text string) {
	if isFormula(text) {
		text = "'" + text
	}
	if w.out.isTerminal {
		text = Printable(text)
	}
	// Some spreadsheets also end a cell at a semicolon or a tab.
	if text == "" || strings.ContainsAny(text, "\",;\t\r\n") || strings.TrimSpace(text) != text {
		text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	w.out.put(text)
}

// isFormula reports whether a spreadsheet could run a cell. A negative number is safe, whatever its column's type.
func isFormula(text string) bool {
	start := strings.TrimLeftFunc(text, func(r rune) bool { return r <= ' ' || r == '\u00a0' || r == '\ufeff' })
	switch {
	case strings.HasPrefix(text, "\t") || strings.HasPrefix(text, "\r"):
		return true
	case strings.IndexAny(start, "=+-@＝＋－＠") != 0:
		return false
	}
	return text[0] != '-' || !json.Valid([]byte(text))
}
