package cluster

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
)

const (
	partitions = 4
	shards     = 2
	// Of a partition's keys, the cold ones are written once, at its start. When Kafka has expired that, only a
	// checkpoint can give them to a new replica.
	coldKeys, hotKeys = 60, 140
)

// A row is one of the table orders. part and seq are the partition and the offset of the event that wrote it.
type row struct{ id, part, seq, amount int64 }

func (r row) note() string { return fmt.Sprintf("note %d of partition %d", r.seq, r.part) }

type event struct {
	row
	deletes bool
	after   digest // of the partition, once this event is applied
}

// A digest sums up the live rows of a partition.
type digest struct{ rows, amount, mixed, newest int64 }

// digestSQL gives the same, of a table called o.
const digestSQL = `o.part, count(*), sum(o.amount), sum(o.id * o.seq), max(o.seq)`

func (d *digest) add(r row, sign int64) {
	d.rows, d.amount, d.mixed, d.newest = d.rows+sign, d.amount+sign*r.amount, d.mixed+sign*r.id*r.seq, max(d.newest, r.seq)
}

// prefixes are so many events of each partition.
type prefixes [partitions]int

// A model is every event so far, and what each prefix of a partition holds.
type model struct {
	mu     sync.Mutex
	random *rand.Rand
	events [partitions][]event
	live   map[int64]row
}

func newModel() *model { return &model{random: rand.New(rand.NewPCG(1, 2)), live: map[int64]row{}} }

// next adds an event to a partition. A delete always takes a live row, never the newest, and never follows another, so
// no two prefixes have the same digest.
func (m *model) next(part int) event {
	m.mu.Lock()
	defer m.mu.Unlock()
	var last event
	key := len(m.events[part])
	e := event{row: row{part: int64(part), seq: int64(key), amount: m.random.Int64N(1000)}}
	if key > 0 {
		last = m.events[part][key-1]
	}
	if key >= coldKeys {
		key = coldKeys + m.random.IntN(hotKeys)
	}
	e.id, e.after = int64(key*partitions+part), last.after
	old, exists := m.live[e.id]
	if exists {
		e.after.add(old, -1)
		delete(m.live, e.id)
	}
	if e.deletes = exists && !last.deletes && last.id != e.id && m.random.IntN(4) == 0; !e.deletes {
		e.after.add(e.row, 1)
		m.live[e.id] = e.row
	}
	m.events[part] = append(m.events[part], e)
	return e
}

func (m *model) ends() (ends prefixes) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for part, events := range m.events {
		ends[part] = len(events)
	}
	return ends
}

func (m *model) of(part int64) []event {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.events[part]
}

// prefixWith returns the length of the one prefix of a partition that has a digest.
func (m *model) prefixWith(part int64, d digest) (int, error) {
	events := m.of(part)
	for n := int(d.newest) + 1; n <= min(int(d.newest)+2, len(events)); n++ {
		if events[n-1].after == d {
			return n, nil
		}
	}
	return 0, fmt.Errorf("no prefix of partition %d has %+v", part, d)
}

// checkRow fails unless an event wrote exactly this row.
func (m *model) checkRow(r row, note string) error {
	if r.part < 0 || r.part >= partitions || r.seq < 0 || r.seq >= int64(len(m.of(r.part))) {
		return fmt.Errorf("%+v is of no event", r)
	}
	if e := m.of(r.part)[r.seq]; e.row != r || e.deletes || note != r.note() {
		return fmt.Errorf("%+v with %q is not what its event wrote: %+v", r, note, e)
	}
	return nil
}

// prefixHolding returns the shortest prefix, of at least so many events, in which a key has a row, or with nil has none.
func (m *model) prefixHolding(id int64, r *row, least int) (int, error) {
	events := m.of(id % partitions)
	var holds *row
	for n := 0; n <= len(events); n++ {
		if n > 0 && events[n-1].id == id {
			if holds = &events[n-1].row; events[n-1].deletes {
				holds = nil
			}
		}
		if n >= least && (holds == nil) == (r == nil) && (r == nil || *holds == *r) {
			return n, nil
		}
	}
	return 0, fmt.Errorf("key %d is %+v in no prefix of %d events or more", id, r, least)
}

// rowsOf returns the live rows of a shard, by id.
func (m *model) rowsOf(shard int) (rows []row) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, r := range m.live {
		if int(r.part)%shards == shard {
			rows = append(rows, r)
		}
	}
	slices.SortFunc(rows, func(a, b row) int { return int(a.id - b.id) })
	return rows
}
