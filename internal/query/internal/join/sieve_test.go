package join_test

import (
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/query/internal/exec"
	"github.com/gamay-db/gamay/internal/query/internal/memory"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/upsert"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/vfs"
)

// A stored table has an upsert key of its first keys columns.
type stored struct {
	*table.Table
	t *testing.T
}

func newStored(t *testing.T, columns []domain, keys int) stored {
	var fields, key []string
	for i, d := range columns {
		fields = append(fields, fmt.Sprintf(`{"name": "c%d", "dataType": %q, "singleValueField": %v}`, i, d.typ.Elem(), !d.typ.IsList()))
		key = append(key, fmt.Sprintf(`"c%d"`, i))
	}
	def, err := schema.Define(fmt.Sprintf(`{"schemaName": "t", "enableColumnBasedNullHandling": true, "primaryKeyColumns": [%s],
		"dimensionFieldSpecs": [%s]}`, strings.Join(key[:keys], ","), strings.Join(fields, ",")),
		`{"tableName": "t", "tableType": "REALTIME", "upsertConfig": {"mode": "FULL"}}`)
	if err != nil {
		t.Fatal(err)
	}
	def.Flush.Rows = 500
	opened, err := table.Open(vfs.NewMem(), "t", def, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = opened.Close() })
	return stored{opened, t}
}

// write also deletes every seventh row.
func (s stored) write(rows []row) {
	batch := &table.Batch{Definition: s.Definition()}
	for c, column := range s.Definition().Columns {
		batch.Columns = append(batch.Columns, vector.New(column.Type))
		for _, r := range rows {
			batch.Columns[c].AppendValue(r[c])
		}
	}
	for i := range rows {
		batch.Versions = append(batch.Versions, upsert.Version{Event: true, Delete: i%7 == 6})
	}
	ticket, err := s.Apply(s.t.Context(), batch)
	if err = errors.Join(err, s.AwaitVisible(s.t.Context(), ticket)); err != nil {
		s.t.Fatal(err)
	}
}

func (s stored) pin() *table.Snapshot {
	snapshot, err := s.Pin()
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(snapshot.Release)
	return snapshot
}

func (s stored) scan() *plan.Scan {
	n := &plan.Scan{Table: s.Definition()}
	for i := range n.Table.Columns {
		n.Columns = append(n.Columns, &n.Table.Columns[i])
	}
	return n
}

func runOn(t *testing.T, snapshot *table.Snapshot, n plan.Node) ([]row, exec.Stats, error) {
	r := &exec.Run{Account: memory.NewPool(1 << 30).Open(), Snapshots: map[string]*table.Snapshot{"t": snapshot}}
	pieces, err := r.Collect(t.Context(), n)
	return rowsOf(pieces), r.Stats, err
}

func withoutNullKeys(rows []row, keys int) []row {
	return slices.DeleteFunc(rows, func(r row) bool {
		return slices.ContainsFunc(r[:keys], func(x vector.Value) bool { return x.Null })
	})
}

// above puts an operator over a source that gives columns of the same types. Some let a sieve through, and some must not.
func above(random *rand.Rand, source func() plan.Node, other plan.Node) plan.Node {
	types := other.Types()
	var refs []expr.Expr
	for i, typ := range types {
		refs = append(refs, &expr.Ref{Index: i, Typ: typ})
	}
	switch random.IntN(8) {
	case 0:
		return &plan.Project{Input: &plan.Filter{Input: source(), Condition: &expr.IsNull{Arg: refs[2], Not: true}}, Exprs: refs}
	case 1:
		return &plan.Union{Operands: []plan.Node{source(), other, source()}}
	case 2:
		return &plan.Limit{Input: source(), Count: 100}
	case 3:
		return &plan.Aggregate{Input: source(), Keys: refs}
	case 4, 5:
		n, output := randomJoin(random, source(), other), []int{0, 1, 2, 3}
		if random.IntN(2) == 0 {
			n.Left, n.Right = n.Right, n.Left
		}
		if n.Kind == plan.Single {
			n.Kind = plan.Left
		}
		if n.Kind <= plan.Full && random.IntN(2) == 0 {
			output = []int{4, 5, 6, 7}
		}
		n.Output, n.Keys = output, append(n.Keys, plan.JoinKey{Left: refs[1], Right: refs[1]})
		return n
	}
	return source()
}

func TestSievesChangeNoAnswer(t *testing.T) {
	spared := 0
	for seed := range uint64(12) {
		random, keys := rand.New(rand.NewPCG(seed, 5)), 1+int(seed/6%2)
		columns := []domain{domains[seed%6], pick(random, domains[:6]...), pick(random, domains...), pick(random, domains...)}
		s, spread := newStored(t, columns, keys), pick(random, 40, 600)
		written := withoutNullKeys(slices.Concat(randomRows(random, columns, 500, 600), randomRows(random, columns, 200, spread)), keys)
		s.write(written)
		snapshot := s.pin()
		s.write(withoutNullKeys(randomRows(random, columns, 300, 700), keys)) // the key index moves on
		for range 25 {
			few := randomRows(random, columns, pick(random, 1, 3, 20), spread)
			few = append(few, pick(random, written...), pick(random, written...))
			probe := above(random, func() plan.Node { return s.scan() }, inputOf(random, columns, few))
			all, whole, err := runOn(t, snapshot, probe)
			if err != nil {
				t.Fatal(err)
			}
			n, left, right := randomJoin(random, probe, inputOf(random, columns, few)), all, few
			if n.BuildLeft {
				n.Left, n.Right, left, right = n.Right, n.Left, few, all
			}
			want, ok := nestedLoop(n, left, right)
			got, stats, err := runOn(t, snapshot, n)
			if got, want := sorted(got), sorted(want); ok != (err == nil) || ok && !slices.Equal(got, want) {
				t.Fatalf("seed %d: %+v over %T: %v, %d rows, want %d", seed, n, probe, err, len(got), len(want))
			}
			if stats.Rows < whole.Rows {
				spared++
			}
		}
	}
	if spared < 30 {
		t.Errorf("only %d joins spared their scans any rows", spared)
	}
}

func TestAJoinReadsOnlyRowsThatCanMatch(t *testing.T) {
	columns := []domain{domains[1], domains[1], domains[5]}
	s := newStored(t, columns, 1)
	rows := make([]row, 3000)
	for i := range rows {
		for _, d := range columns {
			x := d.value(i)
			x.Type = d.typ
			rows[i] = append(rows[i], x)
		}
	}
	s.write(rows)
	snapshot := s.pin()
	s.write(rows)
	for name, c := range map[string]struct {
		column            int
		build             []row
		segments, filters int64 // at most
	}{
		"key index":   {0, []row{rows[3], rows[2900]}, 2, 2},
		"bitmap":      {1, []row{rows[3], rows[2900]}, 2, 1000},
		"range":       {1, rows[700:701], 1, 500},
		"Bloom":       {2, []row{rows[3], rows[2900]}, 6, 3000},
		"empty build": {1, nil, 0, 0},
	} {
		key := &expr.Ref{Index: c.column, Typ: columns[c.column].typ}
		n := &plan.Join{Left: s.scan(), Right: inputOf(rand.New(rand.NewPCG(1, 1)), columns, c.build), Keys: []plan.JoinKey{{Left: key, Right: key}}}
		got, stats, err := runOn(t, snapshot, n)
		if err != nil || len(got) != len(c.build) || stats.Rows > int64(30*len(c.build)) || stats.ValuesInFilter > c.filters ||
			stats.Sealed.Processed+stats.Consuming.Processed > c.segments || stats.TableRows != snapshot.Rows {
			t.Errorf("%s: %d rows, %+v, %v", name, len(got), stats, err)
		}
	}
	later := &expr.Compare{Op: expr.Ge, Left: &expr.Ref{Index: 1, Typ: vector.Long}, Right: &expr.Ref{Index: 4, Typ: vector.Long}}
	got, stats, err := runOn(t, snapshot, &plan.Join{Left: s.scan(), Right: inputOf(rand.New(rand.NewPCG(1, 1)), columns, rows[2997:]), Condition: later})
	if err != nil || len(got) != 6 || stats.Rows != 3 {
		t.Errorf("an inequality: %d rows, %+v, %v", len(got), stats, err)
	}
	_, stats, err = runOn(t, snapshot, &plan.Union{Operands: []plan.Node{s.scan(), s.scan()}})
	if err != nil || stats.Rows != 2*snapshot.Rows || stats.TableRows != snapshot.Rows || stats.Sealed.Queried+stats.Consuming.Queried != 6 {
		t.Errorf("a table scanned twice: %+v, %v", stats, err)
	}
}
