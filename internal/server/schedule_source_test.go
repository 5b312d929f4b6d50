package server

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/table"
)

// An event is a change to a source database: 'u' for an upsert, 'd' for a delete and 't' for a truncate.
type event struct {
	op              byte
	id, n, position int64
}

func (e event) json() string {
	row := map[byte]string{'u': fmt.Sprintf(`"after":{"id":%d,"n":%d},`, e.id, e.n), 'd': fmt.Sprintf(`"before":{"id":%d},`, e.id)}[e.op]
	return fmt.Sprintf(`{"op":"%c",%s"source":{"connector":"postgresql","sequence":"[null,\"%d\"]","ts_ms":%[3]d}}`, e.op, row, e.position)
}

// A place is how many events of each partition a table has. Pushes are one partition.
type place [2]int

func (p place) covers(q place) bool { return p[0] >= q[0] && p[1] >= q[1] }

// A subject is a table, the source that fills it, and what the table is bound to hold of that.
type subject struct {
	name      string
	broker    string // empty if it is pushed to
	partial   bool   // n is an INCREMENT
	width     int    // partitions
	flushRows int
	events    [2][]event

	promise
	sent     place // what it cannot be beyond
	at       place // where it was last found
	exists   bool
	tag      int64 // what the latest config adds to id, for the derived column
	unproven bool  // it has started on a full disk, which kept it from syncing the end of its log
}

// A promise is what a table has acknowledged or shown.
type promise struct {
	floor    place
	leastTag int64 // that the last reload has left
}

func newSubject(r *rand.Rand, name, broker string) *subject {
	s := &subject{name: name, broker: broker, partial: r.IntN(2) == 0, width: 1, flushRows: []int{3, 8, 1000}[r.IntN(3)]}
	if broker != "" {
		s.width += r.IntN(2)
	}
	return s
}

// grow adds some events to the source, and returns where it ended before.
func (s *subject) grow(r *rand.Rand) (before place) {
	before = s.end()
	for range 1 + r.IntN(8) {
		e := event{op: 'u', id: r.Int64N(8), n: 1 + r.Int64N(1000), position: int64(1 + len(s.events[0]) + len(s.events[1]))}
		// What an increment adds to depends on whether another partition's truncate has come yet.
		if kind := r.IntN(20); kind == 0 && (!s.partial || s.width == 1) {
			e.op, e.id = 't', 0
		} else if kind < 5 {
			e.op = 'd'
		}
		partition := int(e.id) % s.width
		s.events[partition] = append(s.events[partition], e)
	}
	return before
}

func (s *subject) end() place { return place{len(s.events[0]), len(s.events[1])} }

// rowsAt is the model: n by id.
func (s *subject) rowsAt(p place) map[int64]int64 {
	events := slices.Concat(s.events[0][:p[0]], s.events[1][:p[1]])
	slices.SortFunc(events, func(a, b event) int { return int(a.position - b.position) })
	rows := map[int64]int64{}
	for _, e := range events {
		switch {
		case e.op == 't':
			clear(rows)
		case e.op == 'd':
			delete(rows, e.id)
		case s.partial:
			rows[e.id] += e.n
		default:
			rows[e.id] = e.n
		}
	}
	return rows
}

func (s *subject) schema() *schema.Schema {
	return must(schema.ParseSchema(fmt.Appendf(nil, `{"schemaName":%q,"primaryKeyColumns":["id"],"columnOrder":["id","n","tag"],"dimensionFieldSpecs":[
		{"name":"id","dataType":"LONG"},{"name":"n","dataType":"LONG"},{"name":"tag","dataType":"LONG"}]}`, s.name)))
}

func (s *subject) config() *schema.Table {
	upsert, stream := `"mode":"FULL"`, ""
	if s.partial {
		upsert = `"mode":"PARTIAL","partialUpsertStrategies":{"n":"INCREMENT"}`
	}
	if s.broker != "" {
		stream = fmt.Sprintf(`,"streamConfigs":{"streamType":"kafka","stream.kafka.topic.name":%q,"stream.kafka.broker.list":%q,
			"realtime.segment.flush.threshold.rows":"%d"}`, s.name, s.broker, s.flushRows)
	}
	return must(schema.ParseTable(fmt.Appendf(nil, `{"tableName":%q,"tableType":"REALTIME","upsertConfig":{%s},"tableIndexConfig":{"nullHandlingEnabled":true%s},
		"ingestionConfig":{"transformConfigs":[{"columnName":"tag","transformFunction":"id + %d"}]}}`, s.name, upsert, stream, s.tag)))
}

// locate returns the prefix of the source that a table holds, or how it breaks its promise.
func (s *subject) locate(t *Table) (at place, broken, unreadable error) {
	rows := map[int64]int64{}
	unreadable = t.Read(background, func(_ context.Context, snapshot *table.Snapshot) error {
		for _, c := range snapshot.Cursors {
			if c.Partition >= 0 {
				at[c.Partition] = int(c.Next)
			}
		}
		if snapshot.Rejected > 0 {
			broken = fmt.Errorf("it has rejected %v", snapshot.Rejections)
		}
		return eachRow(snapshot, func(row []int64) {
			id, n, tag := row[0], row[1], row[2]-row[0]
			if _, twice := rows[id]; twice || tag < s.leastTag || tag > s.tag {
				broken = fmt.Errorf("key %d is there twice, or its tag %d is not from %d to %d", id, tag, s.leastTag, s.tag)
			}
			rows[id] = n
		})
	})
	if unreadable != nil || broken != nil {
		return at, broken, unreadable
	}
	if s.broker == "" { // pushes leave no offsets, so it is the shortest prefix with these rows
		for at = s.floor; at[0] < s.sent[0] && !maps.Equal(rows, s.rowsAt(at)); {
			at[0]++
		}
	}
	if !at.covers(s.floor) || !s.sent.covers(at) || !maps.Equal(rows, s.rowsAt(at)) {
		return at, fmt.Errorf("it has %v at %v, and must be from %v (%v) to %v (%v)", rows, at, s.floor, s.rowsAt(s.floor), s.sent, s.rowsAt(s.sent)), nil
	}
	return at, nil, nil
}

// resendFrom returns where pushes go on. Of the prefixes with the table's rows it takes the longest: they have the same
// future, but what lies between them may be in the table already.
func (s *subject) resendFrom() place {
	from := s.sent
	for from[0] > s.at[0] && !maps.Equal(s.rowsAt(from), s.rowsAt(s.at)) {
		from[0]--
	}
	return from
}

// eachRow reads a snapshot of integer columns.
func eachRow(snapshot *table.Snapshot, visit func([]int64)) error {
	for _, segment := range snapshot.Segments {
		for _, block := range segment.Blocks {
			rows := make([][]int64, block.Rows())
			for i := range snapshot.Definition.Columns {
				chunk, err := block.Column(&snapshot.Definition.Columns[i])
				if err != nil {
					return err
				}
				for row := range rows {
					rows[row] = append(rows[row], chunk.Int(row))
				}
			}
			for i, row := range rows {
				if block.Hidden == nil || !block.Hidden.ContainsInt(i) {
					visit(row)
				}
			}
		}
	}
	return nil
}

func bodyOf(events []event) *strings.Reader {
	var body strings.Builder
	for _, e := range events {
		body.WriteString(e.json() + "\n")
	}
	return strings.NewReader(body.String())
}
