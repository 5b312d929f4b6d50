package table

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/upsert"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/vector/vectortest"
)

// A workload is a seeded table and a list of steps. Step i moves the cursor of partition 0 to i+1, so a snapshot
// says how many steps it must hold.
type workload struct {
	r      *rand.Rand
	def    *schema.Definition // the first
	limits limits
	steps  []step
	keys   int
	states []model // after 0, 1, 2... steps
	purges bool    // so markers may have lost their values, and rejections may be gone
}

type step struct {
	def     *schema.Definition // the table's from this step on; the batch may be for the one before
	batch   *Batch
	stamp   string // if not empty, a Rewrite before the batch writes it into some rows
	seal    bool
	compact bool
	purge   bool
	wait    bool
}

// The columns that every workload begins with.
const (
	numberColumn = iota
	nameColumn
	rankColumn
	goneColumn
	serialColumn
	secondRankColumn
	lateColumn
	countColumn
	stampColumn
	tagsColumn
	anyColumn
)

func newWorkload(seed uint64, steps, batchRows int) *workload {
	r := rand.New(rand.NewPCG(seed, 1))
	w := &workload{r: r, limits: defaultLimits, keys: vectortest.Pick(r, 3, batchRows, 8*batchRows)}
	w.limits.blockRows = vectortest.Pick(r, batchRows/3, batchRows, 65536)
	w.limits.blockBytes = vectortest.Pick(r, 100*batchRows, 1<<20)
	w.limits.logBytes, w.limits.logBytesAtExit = vectortest.Pick(r, 1, 1<<20), vectortest.Pick(r, 1, 1<<20)
	w.limits.pendingBytes, w.limits.unsealedCount = vectortest.Pick(r, 500, 1<<20), vectortest.Pick(r, 0, 100)
	w.limits.loadAtOnce, w.limits.encodeAtOnce = vectortest.Pick(r, 0, 1<<20), vectortest.Pick(r, 0, 1<<20)
	w.limits.merge = mergeLimits{fewSegments: 3, fewRows: 2, rows: vectortest.Pick(r, batchRows, 1<<20), bytes: 1 << 30}
	w.def = &schema.Definition{
		Name: "t", TimeColumn: vectortest.Pick(r, -1, rankColumn), Flush: schema.Flush{Rows: vectortest.Pick(r, 0, batchRows, 3*batchRows)},
		Columns: []schema.Column{
			{Name: "number", Type: vectortest.Pick(r, vector.Long, vector.Long, vector.Double)},
			{Name: "name", Type: vector.String},
			{Name: "rank", Type: vectortest.Pick(r, vector.Long, vector.Double, vector.String), Nullable: true},
			{Name: "gone", Type: vector.Bool, Nullable: true},
			{Name: "serial", Type: vector.Long},
			{Name: "second rank", Type: vector.Long, Nullable: true},
			{Name: "late", Type: vector.Bool, Nullable: true},
			{Name: "count", Type: vector.Int, Nullable: true},
			{Name: "stamp", Type: vector.String, Nullable: true},
			{Name: "tags", Type: vector.ListOf(vectortest.Pick(r, vector.Long, vector.String)), Nullable: true},
			{Name: "any", Type: vectortest.Pick(r, vectortest.Types...), Nullable: true},
		},
	}
	if seed%8 != 7 {
		w.def.Key = vectortest.Pick(r, []int{numberColumn}, []int{nameColumn}, []int{nameColumn, numberColumn})
		if w.def.Dedup = seed%8 == 3; !w.def.Dedup {
			w.def.Upsert = w.upsert(seed%4 == 1 || seed%8 == 2)
		}
	}
	def := w.def
	for i := range steps {
		s := step{def: def, seal: r.IntN(8) == 0, compact: r.IntN(9) == 0, wait: r.IntN(2) == 0}
		if r.IntN(8) == 0 {
			s.def = w.withColumn(def)
		}
		if r.IntN(7) == 0 {
			s.stamp = fmt.Sprint("stamp ", i)
		}
		s.batch = w.batch(vectortest.Pick(r, def, s.def), i, vectortest.Pick(r, 0, 1, r.IntN(batchRows), r.IntN(2*batchRows)))
		w.steps, def = append(w.steps, s), s.def
	}
	w.states = modelOf(w.steps)
	return w
}

// eager makes the table merge by itself, at every chance.
func (w *workload) eager() *workload {
	w.limits.merge.tick, w.limits.merge.settled = 200*time.Microsecond, time.Millisecond
	return w
}

// purging has the table purged after about every fourth step.
func (w *workload) purging() *workload {
	for i := range w.steps {
		w.steps[i].purge = w.r.IntN(4) == 0
	}
	w.purges = true
	return w
}

// sorted makes merges put the rows in the order of a column, which may be one that is added on the way.
func (w *workload) sorted() {
	columns := w.definitionAt(len(w.steps)).Columns
	by := vectortest.Pick(w.r, columns[nameColumn], columns[rankColumn], columns[anyColumn], columns[len(columns)-1])
	for done := range len(w.steps) + 1 {
		def := w.definitionAt(done)
		if !by.Type.IsList() && slices.ContainsFunc(def.Columns, func(c schema.Column) bool { return c.Name == by.Name }) {
			def.Indexes = []schema.Index{{Column: by.Name, Type: by.Type, Kind: schema.SortedIndex}}
		}
	}
}

func (w *workload) upsert(partial bool) *schema.Upsert {
	r := w.r
	u := &schema.Upsert{
		ComparisonColumns: vectortest.Pick(r, nil, nil, []int{rankColumn}, []int{rankColumn, secondRankColumn}),
		DeleteColumn:      vectortest.Pick(r, -1, goneColumn), OutOfOrderColumn: vectortest.Pick(r, -1, -1, -1, lateColumn),
	}
	u.DropOutOfOrder = u.OutOfOrderColumn < 0 && r.IntN(4) == 0
	if partial {
		u.Strategies = make([]schema.Strategy, len(w.def.Columns))
		u.Strategies[countColumn] = vectortest.Pick(r, schema.Increment, schema.Increment, schema.Increment, schema.Max, schema.Min)
		u.Strategies[tagsColumn] = vectortest.Pick(r, schema.Append, schema.Union)
		u.Strategies[anyColumn] = vectortest.Pick(r, schema.Overwrite, schema.ForceOverwrite, schema.Ignore)
	}
	return u
}

func (w *workload) withColumn(def *schema.Definition) *schema.Definition {
	wider := *def
	c := schema.Column{Name: fmt.Sprint("added", len(def.Columns)), Type: vectortest.Pick(w.r, vectortest.Types...), Nullable: true}
	if w.r.IntN(2) == 0 {
		c.Type, c.Nullable, c.Default = vector.String, false, vector.Value{Type: vector.String, Text: "none"}
	}
	wider.Columns = append(slices.Clone(def.Columns), c)
	if def.Upsert != nil && def.Upsert.Strategies != nil {
		wider.Upsert = new(*def.Upsert)
		wider.Upsert.Strategies = append(slices.Clone(def.Upsert.Strategies), schema.Overwrite)
	}
	return &wider
}

func scalar(t vector.Type, n int) vector.Value {
	return vector.Value{Type: t, Int: int64(n), Float: float64(n), Text: fmt.Sprint(n)}
}

func (w *workload) batch(def *schema.Definition, number, rows int) *Batch {
	r, b := w.r, &Batch{Definition: def}
	for i, c := range def.Columns {
		v := vector.New(c.Type)
		if i >= tagsColumn {
			if v = vectortest.Random(r, c.Type, rows); !c.Nullable {
				v.Nulls = nil
			}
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
		second := vector.NullValue(vector.Long)
		if b.Columns[rankColumn].IsNull(i) {
			second = scalar(vector.Long, r.IntN(9))
		}
		b.Columns[secondRankColumn].AppendValue(second)
		b.Columns[lateColumn].AppendNull()
		b.Columns[countColumn].AppendValue(vectortest.Pick(r, vector.NullValue(vector.Int), scalar(vector.Int, r.IntN(9)-4), scalar(vector.Int, 1<<30)))
		b.Columns[stampColumn].AppendNull()
		v := upsert.Version{Origin: uint16(r.IntN(3)), Offset: int64(number), Event: r.IntN(4) > 0}
		if v.Event {
			v.Delete = r.IntN(4) == 0
			v.Tombstone = v.Delete && r.IntN(2) == 0
			v.Position, v.Unfloored = w.position(number), r.IntN(9) == 0
		}
		if r.IntN(8) == 0 {
			v = upsert.Version{Backfill: true}
		}
		if def.Upsert != nil {
			b.Versions = append(b.Versions, v)
		}
	}
	if r.IntN(7) == 0 {
		b.Truncate = new(w.position(number))
	}
	b.Unresolved = r.Int64N(2)
	for range vectortest.Pick(r, 0, 0, 0, 2) {
		value := fmt.Sprint("bad ", r.Int())
		b.Rejections = append(b.Rejections, Rejection{
			Topic: "topic", Offset: int64(number), Value: []byte(value), Size: len(value), Reason: "no", At: time.UnixMicro(int64(number)).UTC(),
		})
	}
	b.Cursors = []Cursor{
		{Topic: "topic", Partition: 1 + r.Int32N(2), Next: int64(number), Millis: r.Int64(), Last: upsert.Position{Known: true, Epoch: 3, Phase: 1, High: r.Uint64(), Low: 9}},
		{Topic: "topic", TopicID: [16]byte{15: 7}, Next: int64(number + 1), State: []byte{byte(number)}},
	}
	return b
}

// position rises with the steps, roughly, and has its top bit set half the time in every other workload.
func (w *workload) position(step int) upsert.Position {
	r := w.r
	return upsert.Position{
		Known: r.IntN(6) > 0, Epoch: uint32(r.IntN(19) / 18), Phase: uint8(min(1, r.IntN(9))),
		High: r.Uint64N(1+uint64(w.def.TimeColumn+1)%2) << 63, Low: uint64(step) + r.Uint64N(4),
	}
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
	if s.stamp != "" {
		if _, err := table.Rewrite(ctx, s.def, s.stampRows); err != nil {
			return 0, err
		}
	}
	ticket, err := table.Apply(ctx, new(*s.batch))
	if err == nil && s.seal {
		err = table.Seal(ctx)
	}
	if err == nil && s.compact {
		err = table.Compact(ctx)
	}
	if err == nil && s.purge {
		_, err = table.Purge(ctx, PurgeOptions{})
	}
	if err == nil && s.wait {
		err = table.AwaitVisible(ctx, ticket)
	}
	return ticket, err
}

func (s step) stampRows(rows *vector.Batch) (*vector.Batch, error) {
	stamps := vector.New(vector.String)
	for i, serial := range rows.Columns[serialColumn].Ints {
		stamps.AppendValue(s.stamped(serial, rows.Columns[stampColumn].Value(i)))
	}
	columns := slices.Clone(rows.Columns)
	columns[stampColumn] = stamps
	return &vector.Batch{Rows: rows.Rows, Columns: columns}, nil
}

func (s step) stamped(serial int64, old vector.Value) vector.Value {
	if s.stamp == "" || serial%3 == 0 {
		return old
	}
	return vector.Value{Type: vector.String, Text: s.stamp}
}

func stepsIn(s *Snapshot) int {
	if len(s.Cursors) == 0 {
		return 0
	}
	return int(s.Cursors[0].Next)
}

// verify checks that a snapshot holds exactly the steps that its cursor claims. The index must be sure of every key,
// even if the table is being written meanwhile, unless a merge has come since.
func (w *workload) verify(s *Snapshot) error {
	<-s.table.loaded
	indexed := s.table.indexed.Load()
	done := stepsIn(s)
	m := w.states[done]
	for _, c := range s.Cursors {
		if len(s.Cursors) != len(m.cursors) || fmt.Sprint(c) != fmt.Sprint(m.cursors[c.Partition]) {
			return fmt.Errorf("after %d steps the cursors are %v, want %v", done, s.Cursors, m.cursors)
		}
	}
	rejections := slices.Clone(s.Rejections)
	for i, r := range rejections {
		if strings.HasPrefix(r.Reason, `column "count": INCREMENT`) || strings.HasPrefix(r.Reason, "the table was truncated") {
			rejections[i] = Rejection{Partition: r.Partition, Offset: r.Offset}
		}
	}
	kept := keptRejections
	if w.purges {
		kept = len(rejections)
	}
	if int(s.Rejected) != len(m.rejections) || fmt.Sprint(rejections) != fmt.Sprint(m.rejections[max(0, len(m.rejections)-kept):]) {
		return fmt.Errorf("after %d steps %d are rejected: %v, want %v", done, s.Rejected, rejections, m.rejections)
	}
	if s.Unresolved != m.unresolved {
		return fmt.Errorf("after %d steps %d are unresolved, want %d", done, s.Unresolved, m.unresolved)
	}
	rows, err := scan(s)
	if err != nil {
		return err
	}
	unmatched, withDeletes := map[string]bool{}, 0
	for _, row := range rows {
		unmatched[row] = true
	}
	for key, row := range m.latest {
		texts := w.texts(row, done, s.Definition)
		if !row.deleted {
			i := slices.IndexFunc(texts, func(text string) bool { return unmatched[text] })
			if i < 0 {
				return fmt.Errorf("after %d steps the rows lack\n%s\nand are\n%s", done, texts[0], strings.Join(sortedRows(s), "\n"))
			}
			delete(unmatched, texts[i])
		}
		if !isKeyed(w.def) {
			continue
		}
		at, found, sure := s.Find(row.key(w.def), 0)
		if !sure && (!indexed || mergesOf(s.table) > s.merges) {
			continue
		}
		if !sure || found == row.deleted || found && !slices.Contains(texts, rows[at]) {
			return fmt.Errorf("after %d steps key %s gives %q (found %v, sure %v), want %q (deleted %v)", done, key, rows[at], found, sure, texts, row.deleted)
		}
	}
	for key, row := range m.truncated {
		if _, found, _ := s.Find(row.key(w.def), 0); found {
			return fmt.Errorf("after %d steps the truncated key %s is found", done, key)
		}
	}
	for _, segment := range s.Segments {
		for _, b := range segment.Blocks {
			withDeletes += b.Rows() - count(b.Stored(true, false))
		}
	}
	if len(unmatched) > 0 || withDeletes != len(m.latest) {
		return fmt.Errorf("after %d steps there are %d keys, want %d; too many: %v", done, withDeletes, len(m.latest), unmatched)
	}
	return nil
}

func mergesOf(table *Table) int {
	table.mu.Lock()
	defer table.mu.Unlock()
	return table.state.merges
}

// texts returns what a row may read as: a Rewrite that the next step begins with may have reached it.
func (w *workload) texts(row modelRow, done int, def *schema.Definition) []string {
	if done < len(w.steps) && w.steps[done].stamp != "" {
		return []string{row.text(def), row.stampedBy(w.steps[done]).text(def)}
	}
	return []string{row.text(def)}
}

// holds verifies a table that nobody is writing, and returns how many steps it holds.
func (w *workload) holds(table *Table) (int, error) {
	s := must(table.Pin())
	defer s.Release()
	done := stepsIn(s)
	if err := w.verify(s); err != nil || !isKeyed(w.def) {
		return done, err
	}
	if want := w.states[done].floor; want != nil && want.Known && table.Floor() != *want {
		return done, fmt.Errorf("after %d steps the floor is %v, want %v", done, table.Floor(), *want)
	}
	for _, keys := range []map[string]modelRow{w.states[done].latest, w.states[done].truncated} {
		for key, row := range keys {
			rows, found, err := table.Lookup(s.Definition, row.key(w.def))
			if err != nil {
				return done, err
			}
			var want Found
			if _, want.Exists = w.states[done].latest[key]; want.Exists {
				if want.Deleted, want.Origin = row.deleted, row.Origin; row.Position.Known {
					want.Position = row.Position
				}
			}
			got := rowOf(rows.Columns, 0).text(s.Definition)
			if hasValues := want.Exists && (!w.purges || !row.deleted); found[0] != want || hasValues && !slices.Contains(w.texts(row, done, s.Definition), got) {
				return done, fmt.Errorf("after %d steps key %s is looked up as %v %s, want %v %s", done, key, found[0], got, want, row.text(s.Definition))
			}
		}
	}
	return done, nil
}
