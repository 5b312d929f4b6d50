package upsert

import (
	"testing"

	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/vector"
)

const null = -1

// A write is a version of the one key, with its value in the column that may order it.
type write struct {
	Version
	rank int64
}

func plain(rank int64) write { return write{Version{Origin: 1}, rank} }

func event(origin uint16, low uint64, rank int64) write {
	return write{Version{Origin: origin, Event: true, Position: Position{Known: true, Phase: 1, High: 1 << 63, Low: low}}, rank}
}

func (w write) with(change func(*Version)) write {
	change(&w.Version)
	return w
}

func TestWhichVersionWins(t *testing.T) {
	var (
		unordered    = func(*schema.Definition) {}
		byTime       = func(def *schema.Definition) { def.TimeColumn = 1 }
		byComparison = func(def *schema.Definition) { def.Upsert.ComparisonColumns = []int{1} }

		deleting   = func(v *Version) { v.Delete = true }
		unknown    = func(v *Version) { v.Position = Position{} }
		inSnapshot = func(v *Version) { v.Position.Phase = 0 }
		nextEpoch  = func(v *Version) { v.Position.Epoch = 1 }
		lowerHigh  = func(v *Version) { v.Position.High = 5 }
	)
	for _, c := range []struct {
		name         string
		table        func(*schema.Definition)
		stored, next write
		wins         bool
	}{
		{"plain, by arrival", unordered, plain(9), plain(1), true},
		{"plain, an earlier time", byTime, plain(9), plain(1), false},
		{"plain, the same time", byTime, plain(9), plain(9), true},
		{"plain, a lesser value", byComparison, plain(9), plain(8), false},
		{"plain, null against a value", byComparison, plain(0), plain(null), false},
		{"plain, a value against null", byComparison, plain(null), plain(-5), true},
		{"plain, null against null", byComparison, plain(null), plain(null), true},
		{"a plain delete has to win the comparison", byComparison, plain(9), plain(8).with(deleting), false},
		{"and its marker holds off older rows", byComparison, plain(9).with(deleting), plain(8), false},

		{"events never go by the clock", byTime, event(1, 1, 9), event(1, 2, 1), true},
		{"one partition: the later, whatever its position", unordered, event(1, 9, 0), event(1, 1, 0), true},
		{"among pushes likewise", unordered, event(0, 9, 0), event(0, 1, 0), true},
		{"two partitions: a lower position", unordered, event(1, 9, 0), event(2, 8, 0), false},
		{"two partitions: the same position", unordered, event(1, 9, 0), event(2, 9, 0), true},
		{"the high word is unsigned and comes first", unordered, event(1, 1, 0), event(2, 9, 0).with(lowerHigh), false},
		{"a snapshot row against a streamed one", unordered, event(1, 1, 0), event(2, 9, 0).with(inSnapshot), false},
		{"a streamed row against a snapshot one", unordered, event(1, 9, 0).with(inSnapshot), event(2, 1, 0), true},
		{"a new epoch", unordered, event(1, 9, 0), event(2, 1, 0).with(inSnapshot).with(nextEpoch), true},
		{"an old epoch", unordered, event(1, 1, 0).with(nextEpoch), event(2, 9, 0), false},
		{"no position", unordered, event(1, 9, 0), event(2, 0, 0).with(unknown), true},
		{"no stored position", unordered, event(1, 9, 0).with(func(v *Version) { v.Position.Known = false }), event(2, 1, 0), true},
		{"a delete's marker holds off older events", unordered, event(1, 9, 0).with(deleting), event(2, 8, 0), false},

		{"comparisonColumns order events too", byComparison, event(1, 1, 9), event(1, 2, 8), false},
		{"whatever their positions", byComparison, event(1, 9, 1), event(2, 1, 2), true},
		{"but not a delete", byComparison, event(1, 1, 9), event(1, 2, null).with(deleting), true},
		{"which can still be late", byComparison, event(1, 9, 1), event(2, 8, 2).with(deleting), false},
		{"nor the event after it", byComparison, event(1, 1, 9).with(deleting), event(1, 2, 1), true},
	} {
		for _, oneBatch := range []bool{true, false} {
			def := keyedBy(vector.Long, vector.Long)
			def.Key = def.Key[:1]
			c.table(def)
			s, batches := newStore(def), [][]write{{c.stored}, {c.next}}
			want := Place{}
			if oneBatch {
				batches = [][]write{{c.stored, c.next}}
			}
			if c.wins {
				want = Place{Block: uint32(len(batches) - 1), Row: uint16(len(batches[0]) - 1)}
			}
			for _, writes := range batches {
				columns, versions := []*vector.Vector{vector.New(vector.Long), vector.New(vector.Long)}, []Version(nil)
				for _, w := range writes {
					columns[0].AppendInt(0)
					columns[1].AppendValue(vector.Value{Int: w.rank, Null: w.rank == null})
					versions = append(versions, w.Version)
				}
				s.write(t, columns, versions)
			}
			if at, _, _ := s.find(s.index, []*vector.Vector{vector.Of(vector.Long, vector.Value{})}, 0); at != want {
				t.Errorf("%s (in one batch: %v): the latest is at %v, want %v", c.name, oneBatch, at, want)
			}
		}
	}
}

func TestWhatADeleteColumnMeans(t *testing.T) {
	decimal := func(text string) vector.Value {
		stored, _ := vector.ParseDecimal(nil, text)
		return vector.Value{Type: vector.Decimal, Text: string(stored)}
	}
	for want, values := range map[bool][]vector.Value{
		true: {
			vector.BoolValue(true), {Type: vector.Long, Int: 1}, {Type: vector.Double, Float: 1.9}, decimal("1"), decimal("1.5"),
			{Type: vector.String, Text: "TRue"}, {Type: vector.String, Text: "1"},
		},
		false: {
			vector.BoolValue(false), vector.NullValue(vector.Bool), {Type: vector.Int, Int: 2}, {Type: vector.Double, Float: 0.9},
			decimal("2"), decimal("10"), decimal("-1"), decimal("0.1"), {Type: vector.String, Text: "yes"}, {Type: vector.String},
		},
	} {
		for _, x := range values {
			if got := saysDelete(vector.Of(x.Type, x), 0); got != want {
				t.Errorf("%s %s: got %v", x.Type, x, got)
			}
		}
	}
}
