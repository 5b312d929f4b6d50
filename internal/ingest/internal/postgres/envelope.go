package postgres

import (
	"bytes"
	"context"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/gamay-db/gamay/internal/ingest/internal/debezium"
	"github.com/gamay-db/gamay/internal/ingest/internal/decode"
	"github.com/gamay-db/gamay/internal/ingest/internal/pipeline"
	"github.com/gamay-db/gamay/internal/pg"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vector"
)

// A layout says how a source table's rows are written for one table.
type layout struct {
	fields, key []field
	placeholder []byte
}

// A field is a column that is wanted.
type field struct {
	pg.Type
	place int    // in a row; -1 for one that is always null
	label []byte // its name and a colon
}

func newLayout(def *schema.Definition, columns []pg.Column) *layout {
	l := &layout{placeholder: vector.AppendJSONString(nil, def.Debezium.Placeholder)}
	for place, c := range columns {
		if !wants(def, c.Field) {
			continue
		}
		f := field{c.Type, place, append(vector.AppendJSONString(nil, c.Field), ':')}
		if l.fields = append(l.fields, f); slices.Contains(keyOf(def), c.Field) {
			l.key = append(l.key, f)
		}
	}
	// A column that the source lacks would read the envelope's own member of its name.
	for _, c := range def.Columns {
		isSent := func(sent pg.Column) bool { return strings.EqualFold(sent.Field, c.Name) }
		if slices.Contains([]string{"op", "after", "source"}, strings.ToLower(c.Name)) && !slices.ContainsFunc(columns, isSent) {
			l.fields = append(l.fields, field{place: -1, label: append(vector.AppendJSONString(nil, c.Name), ':')})
		}
	}
	return l
}

// wants keeps an excluded column out of everything, rejected messages too.
func wants(def *schema.Definition, field string) bool {
	return !def.Debezium.Excludes(field) || hasColumn(def, field)
}

func hasColumn(def *schema.Definition, field string) bool {
	return slices.ContainsFunc(def.Columns, func(c schema.Column) bool { return strings.EqualFold(c.Name, field) })
}

func keyOf(def *schema.Definition) (names []string) {
	for _, place := range def.Key {
		names = append(names, def.Columns[place].Name)
	}
	return names
}

// A row has the text of each column, with nil for a null.
type row struct {
	values    [][]byte
	unchanged []int // the places of large values that were not sent
}

func (l *layout) appendObject(dst []byte, fields []field, r row) []byte {
	dst = append(dst, '{')
	for i := range fields {
		if i > 0 {
			dst = append(dst, ',')
		}
		f := &fields[i]
		switch dst = append(dst, f.label...); {
		case f.place < 0:
			dst = append(dst, "null"...)
		case slices.Contains(r.unchanged, f.place):
			dst = append(dst, l.placeholder...)
		default:
			dst = f.AppendJSON(dst, r.values[f.place])
		}
	}
	return append(dst, '}')
}

// changesKey reports whether an update has moved a row. old has no values if the key is as it was.
func (l *layout) changesKey(old, now row) bool {
	return old.values != nil && slices.ContainsFunc(l.key, func(f field) bool {
		return old.values[f.place] != nil && !bytes.Equal(old.values[f.place], now.values[f.place])
	})
}

// A place is where a change stands in the log, and when it was committed.
type place struct {
	commit, number uint64
	millis         int64
}

// An inlet is an open run of a table's pipeline.
type inlet struct {
	run   *pipeline.Run
	next  atomic.Int64 // the next message's offset
	close func()       // returns once nothing more will be applied
}

func openInlet(ctx context.Context, p *pipeline.Pipeline, changes table.Cursor) *inlet {
	in, opened, closed := &inlet{}, make(chan struct{}), make(chan struct{})
	closing, stop := context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		defer close(closed)
		// Each writer gets the run's error when it drains.
		_, _ = p.Run(ctx, []table.Cursor{changes}, func(_ context.Context, run *pipeline.Run) error {
			in.run = run
			close(opened)
			<-closing.Done()
			return nil
		})
	}()
	<-opened
	in.next.Store(changes.Next)
	in.close = func() { stop(); <-closed }
	return in
}

// A writer serves one goroutine of an inlet.
type writer struct {
	*pipeline.Writer
	inlet  *inlet
	layout *layout
}

func (in *inlet) newWriter(l *layout) *writer { return &writer{in.run.NewWriter(), in, l} }

// write sends one event, whose op is Debezium's. header is for a key change, and names the other row's key.
func (w *writer) write(op byte, at place, r row, header string, other row) error {
	l, buffer := w.layout, w.Buffer()
	m := decode.Message{Offset: w.inlet.next.Add(1) - 1, Millis: at.millis}
	text, start := *buffer, len(*buffer)
	if op != 't' {
		text = l.appendObject(text, l.key, r)
	}
	middle := len(text)
	text = append(append(text, `{"op":"`...), op, '"')
	switch op {
	case 'd':
		text = l.appendObject(append(text, `,"before":`...), l.key, r)
	case 'r', 'c', 'u':
		text = l.appendObject(append(text, `,"after":`...), l.fields, r)
	}
	text = strconv.AppendUint(append(text, `,"source":{"connector":"postgresql","sequence":"[`...), at.commit, 10)
	text = append(strconv.AppendUint(append(text, ','), at.number, 10), `]"}}`...)
	*buffer, m.Key, m.Value = text, text[start:middle:middle], slices.Clip(text[middle:])
	if header != "" {
		m.Headers = []decode.Header{{Name: header, Value: l.appendObject(nil, l.key, other)}}
	}
	if err := w.Write(&m); err != nil || !w.IsFull() {
		return err
	}
	return w.Flush()
}

func (w *writer) event(op byte, at place, r row) error { return w.write(op, at, r, "", row{}) }

// move sends a key change. The headers, which cost a lookup, are only for values that must follow the row.
func (w *writer) move(at place, old, now row) error {
	leaving, arriving := "", ""
	if len(now.unchanged) > 0 {
		leaving, arriving = debezium.NewKeyHeader, debezium.OldKeyHeader
	}
	if err := w.write('d', at, old, leaving, now); err != nil {
		return err
	}
	return w.write('c', at, now, arriving, old)
}
