package table

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/vector/vectortest"
	"github.com/gamay-db/gamay/schema"
	"github.com/gamay-db/gamay/upsert"
)

// A workload is a seeded table and a list of steps. Step i moves the cursor of partition 0 to i+1, so a snapshot
// says how many steps it must hold.
type workload struct {
	r      *rand.Rand
	def    *schema.Definition // the first
	limits limits
	steps  []step
	keys   int
}

type step struct {
	def   *schema.Definition // the table's from this step on; the batch may be for the one before
	batch *Batch
	seal  bool
	wait  bool
}

// The columns that every workload begins with.
const (
	numberColumn = iota
	nameColumn
	rankColumn
	goneColumn
	serialColumn
)

func newWorkload(seed uint64, steps, batchRows int) *workload {
	r := rand.New(rand.NewPCG(seed, 1))
	w := &workload{r: r, limits: defaultLimits, keys: vectortest.Pick(r, 3, batchRows, 8*batchRows)}
	w.limits.blockRows = vectortest.Pick(r, batchRows/3, batchRows, 65536)
	w.limits.blockBytes = vectortest.Pick(r, 100*batchRows, 1<<20)
	w.limits.logBytes, w.limits.logBytesAtExit = vectortest.Pick(r, 1, 1<<20), vectortest.Pick(r, 1, 1<<20)
	w.limits.pendingBytes, w.limits.unsealedCount = vectortest.Pick(r, 500, 1<<20), vectortest.Pick(r, 0, 100)
	w.def = &schema.Definition{
		Name: "t", TimeColumn: vectortest.Pick(r, -1, rankColumn), Flush: schema.Flush{Rows: vectortest.Pick(r, 0, batchRows, 3*batchRows)},
		Columns: []schema.Column{
			{Name: "number", Type: vectortest.Pick(r, vector.Long, vector.Long, vector.Double)},
			{Name: "name", Type: vector.String},
			{Name: "rank", Type: vectortest.Pick(r, vector.Long, vector.Double, vector.String), Nullable: true},
			{Name: "gone", Type: vector.Bool, Nullable: true},
			{Name: "serial", Type: vector.Long},
			{Name: "any", Type: vectortest.Pick(r, vectortest.Types...), Nullable: true},
		},
	}
	if seed%8 != 7 {
		w.def.Key = vectortest.Pick(r, []int{numberColumn}, []int{nameColumn}, []int{nameColumn, numberColumn})
		w.def.Upsert = &schema.Upsert{ComparisonColumn: vectortest.Pick(r, -1, rankColumn), DeleteColumn: vectortest.Pick(r, -1, goneColumn)}
	}
	def := w.def
	for i := range steps {
		s := step{def: def, seal: r.IntN(8) == 0, wait: r.IntN(2) == 0}
		if r.IntN(8) == 0 {
			s.def = w.withColumn(def)
		}
		s.batch = w.batch(vectortest.Pick(r, def, s.def), i, vectortest.Pick(r, 0, 1, r.IntN(batchRows), r.IntN(2*batchRows)))
		w.steps, def = append(w.steps, s), s.def
	}
	return w
}

func (w *workload) withColumn(def *schema.Definition) *schema.Definition {
	wider := *def
	c := schema.Column{Name: fmt.Sprint("added", len(def.Columns)), Type: vectortest.Pick(w.r, vectortest.Types...), Nullable: true}
	if w.r.IntN(2) == 0 {
		c.Type, c.Nullable, c.Default = vector.String, false, vector.Value{Type: vector.String, Text: "none"}
	}
	wider.Columns = append(slices.Clone(def.Columns), c)
	return &wider
}

func scalar(t vector.Type, n int) vector.Value {
	return vector.Value{Type: t, Int: int64(n), Float: float64(n), Text: fmt.Sprint(n)}
}

func (w *workload) batch(def *schema.Definition, number, rows int) *Batch {
	r, b := w.r, &Batch{Definition: def}
	for i, c := range def.Columns {
		v := vector.New(c.Type)
		if i > serialColumn {
			v = vectortest.Random(r, c.Type, rows)
		}
		b.Columns = append(b.Columns, v)
	}
	for i := range rows {
		b.Columns[numberColumn].AppendValue(scalar(def.Columns[numberColumn].Type, r.IntN(w.keys)))
		b.Columns[nameColumn].AppendText(fmt.Sprint("n", r.IntN(w.keys)%(1+w.keys/4)))
		rankType := def.Columns[rankColumn].Type
		b.Columns[rankColumn].AppendValue(vectortest.Pick(r, vector.NullValue(rankType), scalar(rankType, r.IntN(3)+number/4), scalar(rankType, r.IntN(9))))
		b.Columns[goneColumn].AppendValue(vectortest.Pick(r, vector.NullValue(vector.Bool), vector.BoolValue(r.IntN(3) == 0)))
		b.Columns[serialColumn].AppendInt(int64(number*1000 + i))
		v := upsert.Version{Origin: uint16(r.IntN(3)), Offset: int64(number), Event: r.IntN(4) > 0}
		if v.Event {
			v.Delete = r.IntN(4) == 0
			v.Tombstone = v.Delete && r.IntN(2) == 0
			v.Position = upsert.Position{
				Known: r.IntN(6) > 0, Epoch: uint32(r.IntN(9) / 8), Phase: uint8(min(1, r.IntN(6))), High: r.Uint64N(2) << 63, Low: r.Uint64N(4),
			}
		}
		if def.Upsert != nil {
			b.Versions = append(b.Versions, v)
		}
	}
	for range vectortest.Pick(r, 0, 0, 0, 2) {
		value := fmt.Sprint("bad ", r.Int())
		b.Rejections = append(b.Rejections, Rejection{
			Topic: "topic", Offset: int64(number), Value: []byte(value), Size: len(value), Reason: "no", At: time.UnixMicro(int64(number)).UTC(),
		})
	}
	b.Cursors = []Cursor{
		{Topic: "topic", Partition: 1 + r.Int32N(2), Next: int64(number), Last: upsert.Position{Known: true, Epoch: 3, Phase: 1, High: r.Uint64(), Low: 9}},
		{Topic: "topic", TopicID: [16]byte{15: 7}, Next: int64(number + 1), State: []byte{byte(number)}},
	}
	return b
}

// definitionAt returns the table's definition once so many steps are done.
func (w *workload) definitionAt(done int) *schema.Definition {
	if done == 0 {
		return w.def
	}
	return w.steps[done-1].def
}

// run does one step. Unless the step waits, the batch is only applied.
func (s step) run(table *Table) (Ticket, error) {
	ctx := context.Background()
	if err := table.Redefine(s.def); err != nil {
		return 0, err
	}
	ticket, err := table.Apply(ctx, s.batch)
	if err == nil && s.seal {
		err = table.Seal(ctx)
	}
	if err == nil && s.wait {
		err = table.AwaitVisible(ctx, ticket)
	}
	return ticket, err
}

// A modelRow is a row of a workload's batch.
type modelRow struct {
	batch *Batch
	i     int
}

func (m modelRow) version() upsert.Version { return m.batch.Versions[m.i] }

func (m modelRow) deleted() bool {
	def, gone := m.batch.Definition, m.batch.Columns[goneColumn]
	return def.Upsert != nil && (m.version().Delete || def.Upsert.DeleteColumn >= 0 && !gone.IsNull(m.i) && gone.Ints[m.i] == 1)
}

func (m modelRow) text(def *schema.Definition) string {
	var cells []string
	for c, column := range def.Columns {
		switch {
		case c < len(m.batch.Columns):
			cells = append(cells, string(m.batch.Columns[c].FormatJSON(nil, m.i)))
		case column.Nullable:
			cells = append(cells, "null")
		default:
			cells = append(cells, `"none"`)
		}
	}
	return strings.Join(cells, " ")
}

// replaces is the rules of order, written out plainly.
func (m modelRow) replaces(old modelRow) bool {
	def, now, was := m.batch.Definition, m.version(), old.version()
	if now.Tombstone && old.deleted() && now.Origin == was.Origin {
		return false
	}
	order := func(p upsert.Position) []uint64 { return []uint64{uint64(p.Epoch), uint64(p.Phase), p.High, p.Low} }
	byStream := now.Origin == was.Origin || !now.Position.Known || !was.Position.Known || slices.Compare(order(now.Position), order(was.Position)) >= 0
	a, b := m.batch.Columns[rankColumn], old.batch.Columns[rankColumn]
	byRank := b.IsNull(old.i) || !a.IsNull(m.i) && vector.Compare(a, m.i, b, old.i) >= 0
	switch {
	case now.Event && now.Delete, was.Event && was.Delete:
		return byStream
	case def.Upsert.ComparisonColumn >= 0:
		return byRank
	case now.Event:
		return byStream
	case def.TimeColumn >= 0:
		return byRank
	}
	return true
}

// model returns the latest version of each key after so many steps.
func (w *workload) model(done int) map[string]modelRow {
	latest := map[string]modelRow{}
	for _, s := range w.steps[:done] {
		for i := range s.batch.Columns[0].Len() {
			row, key := modelRow{s.batch, i}, ""
			for _, place := range w.def.Key {
				key += s.batch.Columns[place].Value(i).String() + "|"
			}
			if w.def.Upsert == nil {
				key = fmt.Sprint(len(latest))
			}
			if old, ok := latest[key]; !ok || row.replaces(old) {
				latest[key] = row
			}
		}
	}
	return latest
}

func stepsIn(s *Snapshot) int {
	if len(s.Cursors) == 0 {
		return 0
	}
	return int(s.Cursors[0].Next)
}

// verify checks that a snapshot holds exactly the steps that its cursor claims. Unless the table is being written
// meanwhile, the index must be sure of every key.
func (w *workload) verify(s *Snapshot, beingWritten bool) error {
	done := stepsIn(s)
	cursors, rejections := map[int32]Cursor{}, []Rejection(nil)
	for _, step := range w.steps[:done] {
		for _, c := range step.batch.Cursors {
			cursors[c.Partition] = c
		}
		rejections = append(rejections, step.batch.Rejections...)
	}
	for _, c := range s.Cursors {
		if len(s.Cursors) != len(cursors) || fmt.Sprint(c) != fmt.Sprint(cursors[c.Partition]) {
			return fmt.Errorf("after %d steps the cursors are %v, want %v", done, s.Cursors, cursors)
		}
	}
	if int(s.Rejected) != len(rejections) || fmt.Sprint(s.Rejections) != fmt.Sprint(rejections[max(0, len(rejections)-keptRejections):]) {
		return fmt.Errorf("after %d steps %d are rejected: %v, want %v", done, s.Rejected, s.Rejections, rejections)
	}
	rows, err := scan(s)
	if err != nil {
		return err
	}
	var got, want []string
	for _, row := range rows {
		got = append(got, row)
	}
	for key, row := range w.model(done) {
		text := row.text(s.Definition)
		if !row.deleted() {
			want = append(want, text)
		}
		if w.def.Upsert == nil {
			continue
		}
		var keys []*vector.Vector
		for _, place := range w.def.Key {
			keys = append(keys, row.batch.Columns[place])
		}
		at, found, sure := s.Find(keys, row.i)
		if !sure && !beingWritten || sure && (found == row.deleted() || found && rows[at] != text) {
			return fmt.Errorf("after %d steps key %s gives %q (found %v, sure %v), want %q (deleted %v)", done, key, rows[at], found, sure, text, row.deleted())
		}
	}
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		return fmt.Errorf("after %d steps the rows are\n%s\nwant\n%s", done, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	return nil
}

// holds verifies a table that nobody is writing, and returns how many steps it holds.
func (w *workload) holds(table *Table) (int, error) {
	s := must(table.Pin())
	defer s.Release()
	return stepsIn(s), w.verify(s, false)
}
