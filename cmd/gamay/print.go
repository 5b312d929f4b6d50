package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/gamay-db/gamay/internal/shell"
)

// A printer writes lines that are safe to show on a terminal, whatever data is in them. It keeps its first error.
type printer struct {
	to  io.Writer
	err error
}

func (p *printer) line(text string) {
	if p.err == nil {
		_, p.err = fmt.Fprintln(p.to, printable(text))
	}
}

// table writes rows in aligned columns, each line after an indent.
func (p *printer) table(indent string, rows [][]string) {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], runewidth.StringWidth(printable(cell)))
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			cell = printable(cell)
			line.WriteString(cell + strings.Repeat(" ", widths[i]+2-runewidth.StringWidth(cell)))
		}
		p.line(indent + strings.TrimRight(line.String(), " "))
	}
}

func printable(text string) string { return shell.Printable(text) }

// clip shortens text to at most width characters, and marks the cut.
func clip(text string, width int) string {
	if runes := []rune(text); len(runes) > width {
		return string(runes[:width-3]) + "..."
	}
	return text
}

func plural[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
