package csvfile

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/ingest/internal/flatten"
	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/vector"
)

// A column is one of the file's.
type column struct {
	name string
	text string      // as the file writes it
	typ  vector.Type // as the table reads it; Null if it does not
}

// A header is a row that names columns, under one delimiter.
type header struct {
	columns   []column
	delimiter byte
	line      int
	isBare    bool // no name is in quotes, so the writer uses them only where they mean something
	known     int  // how many of its names the table reads
}

// headerRows is how far down a header may be, under titles and notes.
const headerRows = 30

func findHeader(start []byte, s settings, inputs []flatten.Input) (best header, err error) {
	delimiters := []byte(",;\t|")
	if s.delimiter != 0 {
		delimiters = []byte{s.delimiter}
	}
	where := "none of the file's first lines names"
	if s.header != "" {
		start, where = []byte(s.header), prefix+"header does not name"
	}
	rival := 0 // the line of a lesser header above the best, whose rows would pass for titles
	for _, s.delimiter = range delimiters {
		rows := scanner{settings: s, in: bytes.NewReader(start)}
		for range headerRows {
			if rows.next() != nil {
				continue
			}
			if h := newHeader(&rows, inputs); h.known > best.known {
				if best.delimiter != h.delimiter {
					rival = 0
				} else if best.known > 1 {
					rival = best.line
				}
				best = h
			}
		}
	}
	if best.known == 0 && bytes.IndexByte(start, 0) >= 0 {
		return best, fmt.Errorf("the file is not UTF-8 text; if it is text at all, set %sencoding to its own, such as utf-16le", prefix)
	} else if best.known == 0 {
		return best, fmt.Errorf("%s a column of the table, in %q; the file needs a header, or %sheader and %sdelimiter",
			where, jsonpath.Excerpt(start), prefix, prefix)
	}
	if rival > 0 {
		return best, fmt.Errorf("lines %d and %d both look like the header; send files with different columns one at a time", rival, best.line)
	}
	return best, best.checkNames()
}

func newHeader(row *scanner, inputs []flatten.Input) header {
	h := header{delimiter: row.delimiter, line: row.line, isBare: !slices.Contains(row.inQuotes, true)}
	named := map[int]bool{}
	for _, cell := range row.cells {
		c := column{name: string(bytes.TrimSpace(cell))}
		c.text = c.name
		at := flatten.FindInput(inputs, c.name)
		if at < 0 {
			at = findByWords(c.name, row.cells, inputs)
		}
		if at >= 0 {
			c, named[at] = column{inputs[at].Name, c.text, inputs[at].Type}, true
		}
		h.columns = append(h.columns, c)
	}
	for len(h.columns) > 0 && h.columns[len(h.columns)-1].name == "" {
		h.columns = h.columns[:len(h.columns)-1]
	}
	h.known = len(named)
	return h
}

// findByWords finds order_date for "Order Date", if no other input could be meant and no other cell has its very name.
func findByWords(name string, cells [][]byte, inputs []flatten.Input) int {
	if len(cells) > mostCellsByWords {
		return -1
	}
	name = joinWords(name)
	matches := func(in flatten.Input) bool { return strings.EqualFold(joinWords(in.Name), name) }
	at := slices.IndexFunc(inputs, matches)
	if at < 0 || name == "" || slices.ContainsFunc(inputs[at+1:], matches) || slices.ContainsFunc(cells, column{text: inputs[at].Name}.isNamedBy) {
		return -1
	}
	return at
}

// mostCellsByWords bounds the work of comparing each cell with each other.
const mostCellsByWords = 1000

func joinWords(name string) string { return wordBreaks.Replace(name) }

var wordBreaks = strings.NewReplacer(" ", "", "_", "", "-", "", "\u00a0", "", "\n", "")

func (h *header) checkNames() error {
	for i, c := range h.columns {
		if c.typ != vector.Null && slices.ContainsFunc(h.columns[:i], func(other column) bool { return other.name == c.name }) {
			return fmt.Errorf("the header has two columns called %q", c.name)
		}
	}
	return nil
}

func (c column) isNamedBy(cell []byte) bool {
	return bytes.EqualFold([]byte(c.text), bytes.TrimSpace(bytes.TrimPrefix(cell, []byte("\uFEFF"))))
}

// isRepeatedBy finds the headers of files that were joined.
func (h *header) isRepeatedBy(cells [][]byte) bool {
	return len(h.columns) > 1 && len(cells) >= len(h.columns) && slices.EqualFunc(h.columns, cells[:len(h.columns)], column.isNamedBy)
}

// isAmong reports whether a row has all of the header's names, in any order.
func (h *header) isAmong(cells [][]byte) bool {
	return len(h.columns) > 1 && !slices.ContainsFunc(h.columns, func(c column) bool { return !slices.ContainsFunc(cells, c.isNamedBy) })
}
