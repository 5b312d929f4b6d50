package main

import (
	"bufio"
	"iter"
	"os"
	"strconv"
	"time"
)

// A record is a row of one of the tables.
type record interface {
	// write gives the fields in the order of the table's columns.
	write(l *line)
}

// A line renders records as JSON objects or as tab-separated values. No text but a document needs escaping.
type line struct {
	bytes []byte
	tabs  bool
	begun bool
}

// add appends a record and a line break.
func add[R record](l *line, r R) {
	l.begun = false
	r.write(l)
	if !l.tabs {
		l.bytes = append(l.bytes, '}')
	}
	l.bytes = append(l.bytes, '\n')
}

func (l *line) name(name string) {
	switch {
	case l.tabs && l.begun:
		l.bytes = append(l.bytes, '\t')
	case l.begun:
		l.bytes = append(append(append(l.bytes, `,"`...), name...), `":`...)
	case !l.tabs:
		l.bytes = append(append(append(l.bytes, `{"`...), name...), `":`...)
	}
	l.begun = true
}

func (l *line) quote() {
	if !l.tabs {
		l.bytes = append(l.bytes, '"')
	}
}

func (l *line) integer(name string, n int64) {
	l.name(name)
	l.bytes = strconv.AppendInt(l.bytes, n, 10)
}

// money writes cents as a number with a fraction, and 0 as NULL.
func (l *line) money(name string, cents int) {
	l.name(name)
	if cents == 0 {
		l.bytes = append(l.bytes, "null"...)
		return
	}
	l.bytes = append(strconv.AppendInt(l.bytes, int64(cents/100), 10), '.', '0'+byte(cents/10%10), '0'+byte(cents%10))
}

func (l *line) boolean(name string, b bool) {
	l.name(name)
	l.bytes = strconv.AppendBool(l.bytes, b)
}

func (l *line) time(name string, at time.Time) { l.integer(name, at.UnixMilli()) }

func (l *line) text(name, s string) {
	l.name(name)
	l.quote()
	l.bytes = append(l.bytes, s...)
	l.quote()
}

// coded writes text that ends in a number in base 36.
func (l *line) coded(name, prefix string, code uint64) {
	l.name(name)
	l.quote()
	l.bytes = strconv.AppendUint(append(l.bytes, prefix...), code, 36)
	l.quote()
}

// document writes JSON text as a string, which is how Debezium sends a JSON column.
func (l *line) document(name string, doc []byte) {
	l.name(name)
	l.quote()
	for _, c := range doc {
		if c == '"' && !l.tabs {
			l.bytes = append(l.bytes, '\\')
		}
		l.bytes = append(l.bytes, c)
	}
	l.quote()
}

// writeTSV writes the file from which the peers load a table.
func writeTSV[R record](name string, rows iter.Seq[R]) error {
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	defer file.Close()
	out, l := bufio.NewWriterSize(file, 1<<20), line{tabs: true}
	for row := range rows {
		l.bytes = l.bytes[:0]
		add(&l, row)
		if _, err := out.Write(l.bytes); err != nil {
			return err
		}
	}
	return out.Flush()
}
