package shell

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mattn/go-runewidth"
	"github.com/shopspring/decimal"

	"github.com/gamay-db/gamay/internal/client"
	"github.com/gamay-db/gamay/internal/jsonpath"
)

const null = "NULL"

var numericTypes = []string{"INT", "LONG", "FLOAT", "DOUBLE", "BIG_DECIMAL"}

// shown returns a cell as people read it. Only a null is ever shown as NULL.
func shown(cell json.RawMessage) string {
	switch text := textOf(cell); {
	case jsonpath.IsNull(cell):
		return null
	case text == null:
		return "'" + text + "'"
	case jsonpath.IsNumber(cell):
		return withoutExponent(text)
	default:
		return Printable(text)
	}
}

// withoutExponent writes out a sum such as 1.23456785E7, which Pinot's form has from ten million on.
func withoutExponent(number string) string {
	_, exponent, _ := strings.Cut(number, "E")
	if power, err := strconv.Atoi(exponent); err == nil && power > 0 && power < 16 {
		if exact, err := decimal.NewFromString(number); err == nil {
			return exact.StringFixed(max(1, -exact.Exponent()))
		}
	}
	return number
}

func (o output) styled(cell string) string {
	if cell == null && o.hasColour {
		return "\x1b[2m" + cell + "\x1b[0m"
	}
	return cell
}

func padding(text string, width int) string {
	return strings.Repeat(" ", width-runewidth.StringWidth(text))
}

// A tableWriter holds every row, since the last may be the widest.
type tableWriter struct {
	out     output
	numeric []bool
	widths  []int
	cells   []string // row by row, from the names on
}

func (w *tableWriter) Begin(columns []client.Column) error {
	w.widths = make([]int, len(columns))
	for i, column := range columns {
		w.numeric = append(w.numeric, slices.Contains(numericTypes, column.Type))
		w.add(i, Printable(column.Name))
	}
	return nil
}

func (w *tableWriter) Row(cells []json.RawMessage) error {
	for i, cell := range cells {
		w.add(i, shown(cell))
	}
	return nil
}

func (w *tableWriter) add(column int, cell string) {
	w.cells, w.widths[column] = append(w.cells, cell), max(w.widths[column], runewidth.StringWidth(cell))
}

func (w *tableWriter) end() {
	width := len(w.widths)
	w.line(w.cells[:width])
	rules := make([]string, width)
	for i := range rules {
		rules[i] = strings.Repeat("-", w.widths[i])
	}
	w.out.put("-", strings.Join(rules, "-+-"), "-\n")
	for row := range slices.Chunk(w.cells[width:], width) {
		w.line(row)
	}
}

func (w *tableWriter) line(cells []string) {
	for i, cell := range cells {
		if w.out.put(" "); w.numeric[i] {
			w.out.put(padding(cell, w.widths[i]))
		}
		switch w.out.put(w.out.styled(cell)); {
		case i == len(cells)-1:
			w.out.put("\n")
		case w.numeric[i]:
			w.out.put(" |")
		default:
			w.out.put(padding(cell, w.widths[i]), " |")
		}
	}
}

// A verticalWriter gives each cell a line, for rows that are wider than the screen.
type verticalWriter struct {
	out    output
	labels []string
	rows   int
}

func (w *verticalWriter) Begin(columns []client.Column) error {
	width := 0
	for _, column := range columns {
		width = max(width, runewidth.StringWidth(Printable(column.Name)))
	}
	for _, column := range columns {
		name := Printable(column.Name)
		w.labels = append(w.labels, name+padding(name, width)+" | ")
	}
	return nil
}

func (w *verticalWriter) Row(cells []json.RawMessage) error {
	w.rows++
	w.out.put(fmt.Sprintf("-- row %d", w.rows))
	for i, cell := range cells {
		w.out.put("\n", w.labels[i], w.out.styled(shown(cell)))
	}
	return w.out.endLine()
}

func (w *verticalWriter) end() {}
