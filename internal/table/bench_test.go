package table

import (
	"fmt"
	"math"
	"math/rand/v2"
	"syscall"
	"testing"

	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/upsert"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/vfs"
)

// orders makes batches of Debezium events with ten columns, a fifth of which update a random earlier row.
type orders struct {
	r             *rand.Rand
	batch         *Batch
	keys, written int
}

func newOrders(key vector.Type) *orders {
	const rows = 4096
	o := &orders{r: rand.New(rand.NewPCG(1, 1)), batch: &Batch{Definition: pairs(flushAt(1_000_000)), Versions: make([]upsert.Version, rows)}}
	def := o.batch.Definition
	def.Columns = nil
	for i, c := range []struct {
		typ      vector.Type
		distinct int
	}{
		{key, 1}, {vector.Long, 1e6}, {vector.Int, 1e4}, {vector.Int, 10}, {vector.Double, 1e5},
		{vector.Timestamp, 1e12}, {vector.Bool, 2}, {vector.String, 5}, {vector.String, 200}, {vector.String, 1e9},
	} {
		v := vector.New(c.typ)
		for range rows {
			x := scalar(c.typ, o.r.IntN(c.distinct))
			x.Text = "value " + x.Text
			v.AppendValue(x)
		}
		def.Columns = append(def.Columns, schema.Column{Name: fmt.Sprint("c", i), Type: c.typ})
		o.batch.Columns = append(o.batch.Columns, v)
	}
	return o
}

func (o *orders) next() *Batch {
	key := o.batch.Columns[0]
	key.Reset(key.Type)
	for i := range o.batch.Versions {
		id := o.keys
		if o.written++; o.written%5 == 0 {
			id = o.r.IntN(o.keys)
		} else {
			o.keys++
		}
		if key.Type == vector.Long {
			key.AppendInt(int64(id))
		} else {
			key.AppendBytes([]byte{byte(id), byte(id >> 8), byte(id >> 16), byte(id >> 24), 15: 0})
		}
		position := upsert.Position{Known: true, Phase: 1, High: uint64(o.written) * 100, Low: uint64(o.written)*100 + 8}
		o.batch.Versions[i] = upsert.Version{Origin: uint16(1 + id%4), Offset: int64(o.written), Event: true, Position: position}
	}
	o.batch.Cursors = []Cursor{{Next: int64(o.written)}}
	return o.batch
}

func (o *orders) apply(b *testing.B, table *Table, rows int) {
	for o.written < rows {
		must(table.Apply(b.Context(), o.next()))
	}
}

func (o *orders) fill(b *testing.B, dir string, rows int) {
	table := must(Open(vfs.OS, dir, o.batch.Definition, nil))
	o.apply(b, table, rows)
	check(table.Seal(b.Context()))
	check(table.Close())
}

func cpuNanos() float64 {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return float64(usage.Utime.Nano() + usage.Stime.Nano())
}

// An operation is one row: applied, logged, encoded and sealed, on the real disk. cpu-ns counts all goroutines
// and the kernel.
func BenchmarkIngest(b *testing.B) {
	for _, key := range []vector.Type{vector.Long, vector.UUID} {
		b.Run(key.String(), func(b *testing.B) {
			o, start := newOrders(key), cpuNanos()
			b.ReportAllocs()
			o.fill(b, b.TempDir(), b.N)
			b.ReportMetric((cpuNanos()-start)/float64(o.written), "cpu-ns/op")
		})
	}
}

// An operation is one row of a table that is opened: until it answers queries, and in all until it takes writes.
func BenchmarkOpen(b *testing.B) {
	for _, from := range []string{"segments", "log"} {
		b.Run(from, func(b *testing.B) {
			o, dir, l := newOrders(vector.Long), b.TempDir(), defaultLimits
			l.merge.tick, l.logBytes, l.logBytesAtExit = 0, math.MaxInt, math.MaxInt
			if from == "log" {
				o.batch.Definition.Flush = flushAt(0)
			}
			reopen := func() *Table { return must(open(directory{vfs.OS, dir}, o.batch.Definition, 0, nil, l)) }
			table := reopen()
			if o.apply(b, table, b.N); from == "segments" {
				check(table.Seal(b.Context()))
			}
			check(table.Close())
			b.ResetTimer()
			start := cpuNanos()
			table = reopen()
			b.ReportMetric((cpuNanos()-start)/float64(o.written), "cpu-ns-to-answer/op")
			<-table.loaded
			b.ReportMetric((cpuNanos()-start)/float64(o.written), "cpu-ns/op")
			b.StopTimer()
			check(table.Close())
		})
	}
}

// An operation is one stored row, of which a fifth are dead.
func BenchmarkCompact(b *testing.B) {
	o, l := newOrders(vector.Long), defaultLimits
	l.merge.tick = 0
	table := must(open(directory{vfs.OS, b.TempDir()}, o.batch.Definition, 0, nil, l))
	defer table.Close()
	o.apply(b, table, b.N)
	check(table.Seal(b.Context()))
	b.ResetTimer()
	start := cpuNanos()
	check(table.Compact(b.Context()))
	b.ReportMetric((cpuNanos()-start)/float64(o.written), "cpu-ns/op")
}
