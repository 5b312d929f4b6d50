package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"

	"github.com/gamay-db/gamay/internal/load"
	"github.com/gamay-db/gamay/internal/shell"
)

const barCells, redrawInterval = 20, 100 * time.Millisecond

// A progressBar redraws one line of a terminal. Anywhere else it writes nothing.
type progressBar struct {
	terminal     *os.File // nil if there is none
	last         load.Progress
	began, drawn time.Time
}

func newProgressBar(log io.Writer) *progressBar {
	if file, _ := log.(*os.File); shell.IsTerminal(file) && os.Getenv("TERM") != "dumb" {
		return &progressBar{terminal: file}
	}
	return &progressBar{}
}

func (b *progressBar) show(p load.Progress) {
	if p.File != b.last.File || p.Checking != b.last.Checking {
		b.began = time.Now()
	}
	if b.last = p; b.terminal == nil || time.Since(b.drawn) < redrawInterval {
		return
	}
	b.drawn = time.Now()
	line := describeProgress(p, time.Since(b.began))
	if width, _, _ := term.GetSize(int(b.terminal.Fd())); width > 0 { // a line that wraps could not be drawn over
		line = runewidth.Truncate(line, width-1, "")
	}
	b.draw(line)
}

func (b *progressBar) clear() {
	if !b.drawn.IsZero() {
		b.draw("")
	}
}

func (b *progressBar) draw(line string) { _, _ = b.terminal.WriteString("\r" + line + "\x1b[K") }

func describeProgress(p load.Progress, elapsed time.Duration) string {
	verb := "loading"
	if p.Checking {
		verb = "checking"
	}
	line := verb + " " + clip(printable(filepath.Base(p.File)), 20)
	if p.Fraction >= 0 {
		cells := min(int(p.Fraction*barCells), barCells)
		line += fmt.Sprintf(" [%-*s] %3.0f%%", barCells, strings.Repeat("=", cells), 100*min(p.Fraction, 1))
	}
	line += " " + plural(p.Rows, "row")
	if p.Fraction > 0 && p.Fraction < 1 && elapsed > time.Second {
		line += fmt.Sprintf(", %s left", time.Duration(float64(elapsed)*(1-p.Fraction)/p.Fraction).Round(time.Second))
	}
	return line
}
