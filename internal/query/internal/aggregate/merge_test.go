package aggregate

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/query/internal/record"
	"github.com/gamay-db/gamay/internal/sql/wire"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/vector/vectortest"
)

func float(x float64) vector.Value { return vector.Value{Type: vector.Double, Float: x} }
func long(x int64) vector.Value    { return vector.Value{Type: vector.Long, Int: x} }
func str(x string) vector.Value    { return vector.Value{Type: vector.String, Text: x} }

// An input is rows of a call's arguments, each in a group.
type input struct {
	args   []*vector.Vector
	owners []uint32
	groups int
}

func randomInput(r *rand.Rand, call Call, rows int) input {
	in := input{args: vector.NewBatch(call.ArgTypes).Columns, groups: vectortest.Pick(r, 1, 3, 40)}
	var sources []*vector.Vector
	for _, t := range call.ArgTypes {
		sources = append(sources, vectortest.Random(r, t, rows))
	}
	for i := range rows {
		if !slices.ContainsFunc(sources[:call.Required], func(v *vector.Vector) bool { return v.IsNull(i) }) {
			for a, source := range sources {
				in.args[a].AppendRow(source, i)
			}
			in.owners = append(in.owners, uint32(r.IntN(in.groups)))
		}
	}
	return in
}

func (in input) rows(owners []uint32) Rows {
	if in.groups == 1 {
		return Rows{Count: len(owners)}
	}
	return Rows{len(owners), owners}
}

// feed adds the rows at some places to an accumulator.
func (in input) feed(r *rand.Rand, a Accumulator, places []uint32) {
	a.Grow(in.groups)
	for step := range slices.Chunk(places, 1+r.IntN(vector.BatchRows)) {
		var args []*vector.Vector
		for _, arg := range in.args {
			if arg = arg.Take(step, new(vector.Vector)); r.IntN(3) == 0 {
				arg = vectortest.Coded(r, arg)
			}
			args = append(args, arg)
		}
		a.Update(in.rows(vector.Gather(nil, in.owners, step)), args)
	}
}

// merged cuts the places into stretches, aggregates each apart and merges them from left to right.
func (in input) merged(t *testing.T, r *rand.Rand, call Call, places []uint32, depth int) Accumulator {
	a := call.New()
	if a.Grow(in.groups); depth == 0 {
		in.feed(r, a, places)
		return a
	}
	cut := r.IntN(len(places) + 1)
	for _, stretch := range [][]uint32{places[:cut], places[cut:]} {
		state, err := in.merged(t, r, call, stretch, r.IntN(depth)).State()
		if err != nil {
			t.Fatal(err)
		}
		for i, column := range state {
			if column.Type != call.StateTypes[i] || column.Len() != in.groups || column.Dict != nil {
				t.Fatalf("%+v: state column %d has %d rows of %s", call.Spec, i, column.Len(), column.Type)
			}
		}
		if depth == 3 {
			state = throughArrow(t, call.StateTypes, state)
		}
		for groups := range slices.Chunk(sequence(in.groups), 7) {
			a.Merge(in.rows(groups), (&vector.Batch{Columns: state}).Slice(int(groups[0]), int(groups[0])+len(groups)).Columns)
		}
		_, _ = a.Finish(t.Context()) // as a running window does
	}
	return a
}

// sent returns a call as another process gets it.
func sent(t *testing.T, call Call) (received Call) {
	message, err := wire.Write(call.Code)
	if err := errors.Join(err, wire.Read(message, received.Code)); err != nil {
		t.Fatalf("%+v: %v", call.Spec, err)
	}
	if call.OfDistinct != nil {
		sent(t, *call.OfDistinct)
	}
	return received
}

func throughArrow(t *testing.T, types []vector.Type, state []*vector.Vector) []*vector.Vector {
	batch := vector.NewBatch(types)
	batch.AppendAll(&vector.Batch{Rows: state[0].Len(), Columns: state})
	messages, err := record.NewWriter(types).Write(batch)
	if err != nil {
		t.Fatal(err)
	}
	reader, err := record.NewReader(messages[0], types)
	if err == nil {
		batch, err = reader.Read(messages[1])
	}
	if err != nil {
		t.Fatal(err)
	}
	return batch.Columns
}

func outcome(t *testing.T, call Call, a Accumulator) string {
	results, err := a.Finish(t.Context())
	if err != nil {
		return err.Error()
	} else if results.Type != call.Result || results.Dict != nil {
		t.Fatalf("%+v gave a %s", call.Spec, results.Type)
	}
	return strings.Join(vectortest.Texts(results), " ")
}

func randomSpec(r *rand.Rand, f *Function) Spec {
	s := Spec{Name: f.Name, Distinct: r.IntN(4) == 0, Descending: f.WithinGroup && r.IntN(2) == 0}
	if f.Elements && r.IntN(8) == 0 {
		s.Name += "MV"
	}
	for range f.Params {
		s.Args = append(s.Args, vectortest.Pick(r, vectortest.Types...))
	}
	for _, c := range f.Constants {
		switch {
		case c == percent:
			s.Constants = append(s.Constants, float(float64(r.IntN(101))))
		case c == fraction:
			s.Constants = append(s.Constants, float(float64(r.IntN(11))/10))
		case f.Name == "histogram":
			s.Constants = []vector.Value{float(-50), float(1000), long(7)}
		}
	}
	for f.Ordered && r.IntN(2) == 0 {
		s.Order = append(s.Order, OrderKey{vectortest.Pick(r, vectortest.Types...), r.IntN(2) == 0, r.IntN(2) == 0})
	}
	return s
}

func TestAnySplitEqualsOnePass(t *testing.T) {
	for _, f := range All() {
		r := rand.New(rand.NewPCG(uint64(len(f.Doc)), 9))
		for tried := 0; tried < 25 && f.Refusal == ""; {
			call, err := randomSpec(r, f).Resolve()
			if err != nil {
				continue
			}
			tried++
			in := randomInput(r, call, vectortest.Pick(r, 0, 5, 60, 300))
			if call.ArgTypes[0] == vector.Double && (f.Family == Statistics || f.Name == "sum" || f.Name == "avg") {
				for _, arg := range in.args { // no order is sure to agree on sums that cancel across 600 powers of ten
					for i := range arg.Floats {
						arg.Floats[i] = 1e9 + float64(r.IntN(100_000))/100
					}
				}
			}
			places := sequence(len(in.owners))
			want := outcome(t, call, in.merged(t, r, call, places, 0))
			if !f.Ordered || len(call.Spec.Order) > 0 {
				r.Shuffle(len(places), func(i, j int) { places[i], places[j] = places[j], places[i] })
			}
			got := outcome(t, call, in.merged(t, r, sent(t, call), places, 3))
			if unsigned := strings.NewReplacer("-0.0", "0.0"); unsigned.Replace(got) != unsigned.Replace(want) {
				t.Fatalf("%+v:\nsplit    %.600s\none pass %.600s", call.Spec, got, want)
			}
		}
	}
}

// Digits that cancel out leave zeros at the end of a total, which a state that is merged or retracted has lost.
func TestADecimalAverageDependsOnlyOnItsTotal(t *testing.T) {
	call := mustResolve(Spec{Name: "avg", Args: []vector.Type{vector.Decimal}})
	for _, texts := range [][]string{{"2", "1e-40", "-1e-40"}, {"1e40", "0", "0"}} {
		values := vector.New(vector.Decimal)
		for _, text := range texts {
			if err := values.AppendParsed(text); err != nil {
				t.Fatal(err)
			}
		}
		args, once, merged, live := []*vector.Vector{values}, call.New(), call.New(), NewRetractor(call)
		once.Grow(1)
		once.Update(Rows{Count: 3}, args)
		state, _ := once.State()
		merged.Grow(1)
		merged.Merge(Rows{Count: 1}, state)
		live.Grow(1)
		live.Change([]uint32{0, 0, 0}, []int64{1, 1, 1}, args)
		inView := vector.New(vector.Decimal)
		live.Results([]uint32{0}, inView)
		if a, b, c := outcome(t, call, once), outcome(t, call, merged), vectortest.Texts(inView)[0]; a != b || a != c {
			t.Errorf("%v: %s in one pass, %s merged, %s in a view", texts, a, b, c)
		}
	}
}

func numbersFrom(n int, value func(i int) float64) input {
	in := input{args: []*vector.Vector{vector.New(vector.Double)}, owners: make([]uint32, n), groups: 1}
	for i := range n {
		in.args[0].AppendFloat(value(i))
	}
	return in
}

func TestFinishHonoursTheDeadline(t *testing.T) {
	r, stop := rand.New(rand.NewPCG(1, 1)), errors.New("time is up")
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(stop)
	in, x := numbersFrom(100_000, func(int) float64 { return r.Float64() }), []vector.Type{vector.Double}
	for _, s := range []Spec{
		{Name: "median", Args: x}, {Name: "arrayAgg", Args: x, Distinct: true}, {Name: "jsonAgg", Args: x},
	} {
		if _, err := in.merged(t, r, mustResolve(s), sequence(len(in.owners)), 0).Finish(ctx); !errors.Is(err, stop) {
			t.Errorf("%s ended with %v", s.Name, err)
		}
	}
}

func TestReplacedTextsAreForgotten(t *testing.T) {
	a := mustResolve(Spec{Name: "argMax", Args: []vector.Type{vector.String, vector.Long}}).New()
	a.Grow(1)
	for i := range int64(20_000) {
		a.Update(Rows{Count: 1}, []*vector.Vector{vector.Of(vector.String, str(fmt.Sprintf("%0100d", i))), vector.Of(vector.Long, long(i))})
	}
	if result, _ := a.Finish(t.Context()); a.Size() > 50_000 || !strings.HasSuffix(result.Text(0), "019999") {
		t.Errorf("%d bytes hold %s", a.Size(), result.Text(0))
	}
}

func TestSizeIsWhatTheHeapHolds(t *testing.T) {
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	r := rand.New(rand.NewPCG(7, 7))
	in := numbersFrom(100_000, func(int) float64 { return r.Float64() })
	places := sequence(len(in.owners))
	for name, groups := range map[string]int{
		"kurtosis": 30_000, "anyValue": 90_000, "mode": 1000, "median": 1000, "jsonAgg": 1000, "distinctCountHLL": 1000, "percentileEst50": 1000,
	} {
		in.groups = groups
		for i := range in.owners {
			in.owners[i] = uint32(r.IntN(groups))
		}
		before, a := heap(), mustResolve(Spec{Name: name, Args: []vector.Type{vector.Double}}).New()
		in.feed(r, a, places)
		if used := heap() - before; a.Size() < used*3/4 || a.Size() > used*5/4 {
			t.Errorf("%s reports %d bytes and holds %d", name, a.Size(), used)
		}
	}
	runtime.KeepAlive(places)
}
