package ingest

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/table"
)

func upTo(offsets ...int64) *table.Offsets {
	until := &table.Offsets{Stream: map[int32]int64{}}
	for partition, offset := range offsets {
		until.Stream[int32(partition)] = offset
	}
	return until
}

// disturb does to one replica what a cluster may: nothing, a restart, a lag, or a new disk.
func disturb(dice *rand.Rand, members []*member) {
	m := members[dice.IntN(len(members))]
	twin := members[slices.IndexFunc(members, func(other *member) bool { return other != m && other.shard == m.shard })]
	switch dice.IntN(5) {
	case 0:
		m.reopen()
	case 1:
		m.readUntil(&table.Offsets{})
	case 2:
		m.restoreFrom(twin)
	case 3:
		m.readUntil(nil)
		m.rows()
	}
}

// Each step changes what a message is worth, so a record that is read twice, not at all, or on the wrong side of a
// step shows in a sum.
func TestReplicasOfEveryShardEndWithTheModelsRows(t *testing.T) {
	for seed := range uint64(6) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			const partitions, keys, steps = 4, 40, 5
			dice, shards := rand.New(rand.NewPCG(seed, 2)), 1<<(seed%3)
			b := newBroker(t).create(partitions)
			under := func(step int) *schema.Definition {
				return must(define("id:INT* sum:LONG", []string{
					fmt.Sprintf("sum = n * %d", 1+step), `+table = {"upsertConfig":{"mode":"PARTIAL","partialUpsertStrategies":{"sum":"INCREMENT"}}}`,
				}, b.settings(object{"realtime.segment.flush.threshold.rows": "64"})))
			}
			f := b.fleet(under(0), shards, Limits{})
			var members []*member
			for i := range 2*shards + 1 {
				members = append(members, f.join(i%shards, nil))
			}
			type event struct{ id, n int }
			logs, fixed := map[int32][]event{}, []table.Offsets(nil)
			const pushed = -1
			for number := 1; number <= steps; number++ {
				for range 4 {
					var sent []*kgo.Record
					for range 1 + dice.IntN(60) {
						e := event{dice.IntN(keys), dice.IntN(1000)}
						partition := int32(e.id % partitions)
						logs[partition] = append(logs[partition], e)
						sent = append(sent, &kgo.Record{Partition: partition, Key: keyOf(e.id), Value: fmt.Appendf(nil, `{"id":%d,"n":%d}`, e.id, e.n)})
					}
					if b.produce(sent); shards == 1 {
						var body strings.Builder
						for range 1 + dice.IntN(20) {
							e := event{keys + dice.IntN(keys), dice.IntN(1000)}
							logs[pushed] = append(logs[pushed], e)
							fmt.Fprintf(&body, "{\"id\":%d,\"n\":%d}\n", e.id, e.n)
						}
						f.produce(body.String(), PushOptions{})
					}
					disturb(dice, members)
				}
				at := step(members, uint64(number), func(m *member) {
					m.def = under(number)
					m.check(m.table.Redefine(m.def))
				})
				at.Stream = maps.Clone(at.Stream)
				at.Stream[pushed], fixed = at.Pushes, append(fixed, at)
			}
			sums := map[int]int{}
			for partition, log := range logs {
				for offset, e := range log {
					sums[e.id] += e.n
					for _, at := range fixed {
						if int64(offset) >= at.Stream[partition] {
							sums[e.id] += e.n
						}
					}
				}
			}
			for _, m := range members {
				var rows []string
				for id, sum := range sums {
					if id%shards == m.shard {
						rows = append(rows, fmt.Sprint(id, " | ", sum))
					}
				}
				if m.want(rows...); table.StepOf(m.table.Cursors()) != steps || m.Status(t.Context()).Warning != "" {
					t.Errorf("it is at step %d, with %+v", table.StepOf(m.table.Cursors()), m.Status(t.Context()))
				}
			}
		})
	}
}

// A key change cannot take a large value to another shard, so only the table of one shard has the column.
func TestReplicasAndShardsCopyADatabase(t *testing.T) {
	for seed := range uint64(6) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			shards, columns := 1, "id:INT* n:INT body:STRING"
			if seed%2 == 1 {
				shards, columns = modelPartitions, "id:INT* n:INT"
			}
			b := newBroker(t).create(modelPartitions)
			f := b.fleet(must(define(columns, nil, b.settings(nil))), shards, Limits{})
			var members []*member
			for i := range 2 * shards {
				members = append(members, f.join(i%shards, nil))
			}
			d := &database{Rand: rand.New(rand.NewPCG(seed, 3)), bodies: map[int]string{}, touched: map[int]int{}, lsn: 100}
			for number := range uint64(3) {
				b.produce(d.send(80))
				disturb(d.Rand, members)
				if early := members[d.IntN(len(members))]; shards > 1 {
					early.check(early.table.RaiseFloor(t.Context(), f.highestFloor()))
				}
				step(members, number+1, func(*member) {})
				for _, m := range members {
					m.rows()
					for shards > 1 && f.highestFloor().Compare(m.table.Floor()) < 0 && m.patience().Err() == nil {
						time.Sleep(time.Millisecond) // until it has told the others
					}
				}
				for _, m := range members {
					m.check(m.table.RaiseFloor(t.Context(), f.highestFloor()))
					rows := d.rows()
					if shards > 1 {
						rows = nil
						for id := range d.bodies {
							if id%shards == m.shard {
								rows = append(rows, fmt.Sprint(id, " | ", d.touched[id]))
							}
						}
					}
					m.want(rows...)
				}
			}
		})
	}
}

func TestALimitIsExact(t *testing.T) {
	b := newBroker(t).create(3)
	b.produce(slices.Concat(records(0, 1, 2, 3, 4), records(1, 5, 6), records(2, 7)))
	f := b.fleet(must(define("id:INT", nil, b.settings(nil))), 1, Limits{})
	f.produce(`{"id":8} {"id":9} {"id":10}`, PushOptions{})
	until := upTo(3, 3)
	until.Pushes = 2
	m := f.join(0, until)
	b.produce(records(1, 11, 12))
	m.check(m.AwaitHeld(m.patience()))
	m.wantVisible("1", "2", "3", "5", "6", "11", "8", "9")
	if got := m.hold(); got.Stream[0] != 3 || got.Stream[1] != 3 || got.Stream[2] != 0 || got.Pushes != 2 {
		t.Errorf("it holds at %+v", got)
	}
	for _, passed := range []*table.Offsets{{Stream: map[int32]int64{0: 2, 1: 3}, Pushes: 2}, {Stream: until.Stream, Pushes: 1}} {
		if m.readUntil(passed); !errors.Is(m.AwaitHeld(m.patience()), ErrOverrun) {
			t.Errorf("%+v is no overrun", passed)
		}
	}
	m.paused = true
	m.readUntil(&table.Offsets{Stream: upTo(4, 4, 1).Stream, Pushes: 3})
	m.check(m.AwaitHeld(m.patience()))
	if err := m.AwaitSource(m.patience()); !errors.Is(err, ErrPaused) {
		t.Errorf("waiting gave %v", err)
	}
	m.wantVisible("1", "2", "3", "5", "6", "11", "8", "9", "10")
}

func TestReplicasStartWhereTheFirstDid(t *testing.T) {
	b := newBroker(t).create(2)
	b.produce(records(0, 1))
	f := b.fleet(must(define("id:INT", nil, b.settings(object{startKey: "largest"}))), 1, Limits{})
	f.away = errors.New("etcd is away")
	first := f.join(0, nil)
	first.eventually(func(s Status) bool { return strings.Contains(s.Problem, "etcd is away") && !s.Stopped })
	f.mu.Lock()
	f.away = nil
	f.mu.Unlock()
	first.want()
	if want := must(StartOffsets(t.Context(), f.def.Stream, Options{})); !maps.Equal(f.starts, want) || want[0] != 1 || want[-1] != 2 {
		t.Errorf("the starts are %v, and would be %v", f.starts, want)
	}
	b.grow(3)
	b.produce(slices.Concat(records(0, 2), records(2, 3)))
	first.want("2", "3")
	late := f.join(0, upTo(0))
	late.check(late.AwaitHeld(late.patience()))
	late.readUntil(nil)
	late.want("2", "3")
}

func TestAGapIsKnownByItsErrorAndPassedAlike(t *testing.T) {
	b := newBroker(t).create(2)
	b.produce(slices.Concat(records(0, 1), records(1, 2)))
	f := b.fleet(must(define("id:INT", nil, b.settings(nil))), 1, Limits{})
	ahead, behind := f.join(0, nil), f.join(0, upTo(1))
	ahead.want("1", "2")
	behind.check(behind.AwaitHeld(behind.patience()))
	ahead.Close()
	b.produce(records(0, 3, 4))
	b.check(b.DeleteRecords(b.topic, 0, 2))

	empty := f.join(0, nil) // it must not start at the oldest record, as a new table would
	empty.wantStopped(true, "offsets 0 to 1 expired")
	ahead.readUntil(nil)
	ahead.wantStopped(true, "offsets 1 to 1 expired")
	behind.readUntil(upTo(2))
	behind.wantStopped(true, "offsets 1 to 1 expired")

	to := must(Survey(t.Context(), f.def.Stream, Options{})).Resume(Smallest, ahead.hold())
	step([]*member{ahead, behind}, 7, func(m *member) { m.check(RepositionTo(t.Context(), m.table, m.options(), 7, to)) })
	empty.restoreFrom(behind)
	for _, m := range []*member{ahead, behind, empty} {
		m.want("1", "2", "4")
		m.Close()
		m.check(RepositionTo(t.Context(), m.table, m.options(), 7, to))
		m.reopen()
		m.want("1", "2", "4")
		if c := m.table.Cursors(); c[len(c)-1].Last.Epoch != 7 || table.StepOf(c) != 7 {
			t.Errorf("its cursors are %+v", c)
		}
		m.Close()
		m.check(RepositionTo(t.Context(), m.table, m.options(), 8, table.Offsets{})) // as if Kafka had not found the topic
		m.reopen()
		m.want("1", "2", "4")
	}
}

func TestResume(t *testing.T) {
	e := Extent{TopicID: [16]byte{1}, First: upTo(5, 5, 5, 5).Stream, End: upTo(9, 9, 9, 9).Stream}
	at := table.Offsets{TopicID: e.TopicID, Stream: upTo(2, 7, 12).Stream}
	if got := e.Resume(Smallest, at); !maps.Equal(got.Stream, upTo(5, 7, 5, 5).Stream) {
		t.Errorf("the smallest are %v", got.Stream)
	}
	if got := e.Resume(Largest, at); !maps.Equal(got.Stream, e.End) {
		t.Errorf("the largest are %v", got.Stream)
	}
	if at.TopicID[0]++; !maps.Equal(e.Resume(Smallest, at).Stream, e.First) {
		t.Errorf("another topic goes on at %v", e.Resume(Smallest, at).Stream)
	}
}

func TestKeysWhoseRowDependsOnArrivalAreFlagged(t *testing.T) {
	const compared = `+table = {"upsertConfig":{"comparisonColumn":"v"}}`
	event := func(lsn int) string {
		return fmt.Sprintf(`{"op":"u","after":{"id":1,"v":1},"source":{"connector":"postgresql","lsn":%d}}`, lsn)
	}
	for name, c := range map[string]struct {
		rule, first, second string
		push                *PushOptions
		flagged             bool
	}{
		"by arrival":   {first: `{"id":1,"v":1}`, second: `{"id":1,"v":2}`, flagged: true},
		"other keys":   {first: `{"id":1,"v":1}`, second: `{"id":2,"v":2}`},
		"by value":     {rule: compared, first: `{"id":1,"v":1}`, second: `{"id":1,"v":2}`},
		"tied":         {rule: compared, first: `{"id":1,"v":1}`, second: `{"id":1,"v":1}`, flagged: true},
		"by position":  {first: event(1), second: event(2)},
		"partial":      {rule: `+table = {"upsertConfig":{"mode":"PARTIAL"}}`, first: event(1), second: event(2), flagged: true},
		"dedup":        {rule: `+table = {"upsertConfig":null,"dedupConfig":{}}`, first: `{"id":1,"v":1}`, second: `{"id":1,"v":2}`, flagged: true},
		"a plain push": {first: event(1), second: `{"id":1,"v":2}`, push: &PushOptions{}, flagged: true},
		"a backfill":   {first: event(1), second: `{"id":1,"v":2}`, push: &PushOptions{Backfill: true}},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBroker(t).create(2)
			f := b.fleet(must(define("id:INT* v:INT", slices.DeleteFunc([]string{c.rule}, func(r string) bool { return r == "" }), b.settings(nil))), 1, Limits{})
			m := f.join(0, nil)
			b.produce([]*kgo.Record{{Value: []byte(c.first)}, {Value: []byte(c.first)}})
			if m.rows(); c.push != nil {
				f.produce(c.second, *c.push)
			} else {
				b.produce([]*kgo.Record{{Partition: 1, Value: []byte(c.second)}})
			}
			m.rows()
			m.reopen()
			if warning := m.Status(t.Context()).Warning; strings.Contains(warning, "(1 so far)") != c.flagged || !c.flagged && warning != "" {
				t.Errorf("the warning is %q", warning)
			}
		})
	}
}
