package pipeline

import (
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/gamay-db/gamay/internal/ingest/internal/decode"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vector"
)

// A key is the key columns of one row of a decoder's.
type key struct {
	columns []*vector.Vector // in the definition's order; nil for no key
	row     int
	hash    uint64
}

// keyAt gives no key if one of its columns is null.
func (s *sequencer) keyAt(def *schema.Definition, columns []*vector.Vector, row int) key {
	s.text = s.text[:0]
	for _, i := range def.Key {
		if v := columns[i]; row >= v.Len() || v.IsNull(row) {
			return key{}
		}
		s.text = append(columns[i].FormatJSON(s.text, row), ',')
	}
	return key{columns, row, xxh3.Hash(s.text)}
}

func takeKeys(def *schema.Definition, columns []*vector.Vector, rows []uint32) []*vector.Vector {
	keys := make([]*vector.Vector, len(def.Key))
	for k, i := range def.Key {
		keys[k] = vector.New(def.Columns[i].Type)
		keys[k].AppendRows(columns[i], rows)
	}
	return keys
}

// A need is a message that depends on what the table holds: it has a placeholder, or changes a key.
type need struct {
	message    int
	own, other side // its key, and the one that a key change names
	standing   standing
	admitted   bool
	doubted    bool // it is a replay that is to mend its row
	decodedAt  int  // its row among those that were decoded again, or -1
}

// A side is a key and, once its round has begun, what the table has for it.
type side struct {
	key
	table.Found
	stored int // a row of the round's lookup
}

// findNeeds lists a job's needs in order.
func (s *sequencer) findNeeds(j *job) (needs []need) {
	var changes []decode.Message
	for i := range j.messages {
		if o := &j.decoder.Outcomes[i]; o.KeyChange || o.Unchanged {
			n := need{message: i, decodedAt: -1}
			if j.def.Upsert != nil {
				n.own.key = s.keyAt(j.def, j.decoder.Columns, i)
			}
			if needs = append(needs, n); o.KeyChange {
				changes = append(changes, j.messages[i])
			}
		}
	}
	if changes == nil {
		return needs
	}
	helper := j.secondDecoder(s.options.Limits)
	helper.OtherKeys(changes)
	others := make([]*vector.Vector, len(j.def.Columns))
	for _, i := range j.def.Key {
		others[i] = helper.Columns[i].Clone()
	}
	row := 0
	for i := range needs {
		if j.decoder.Outcomes[needs[i].message].KeyChange {
			if helper.Outcomes[row].Err == nil {
				needs[i].other.key = s.keyAt(j.def, others, row)
			}
			row++
		}
	}
	return needs
}

// roundEnd returns how far one batch can go, and how many needs it has. It ends with a truncate, or before a need
// whose key it has written, since a lookup sees only what has been applied.
func (s *sequencer) roundEnd(j *job, from int, needs []need) (to, count int) {
	written := map[uint64]bool{}
	for to = from; to < len(j.messages); to++ {
		m, o := &j.messages[to], &j.decoder.Outcomes[to]
		dropping := m.Partition >= 0 && s.partitions[m.Partition].dropping
		if count < len(needs) && needs[count].message == to {
			n := &needs[count]
			if dropping {
				n.own, n.other = side{}, side{}
			}
			if written[n.own.hash] || written[n.other.hash] {
				break
			}
			count++
		}
		if o.Truncates() {
			return to + 1, count
		}
		if count < len(needs) && !dropping && j.def.Upsert != nil {
			if k := s.keyAt(j.def, j.decoder.Columns, to); k.columns != nil {
				written[k.hash] = true
			}
		}
	}
	return to, count
}

// lookUp fills in the sides of a round's needs, and returns their stored rows.
func (s *sequencer) lookUp(def *schema.Definition, needs []need) (*vector.Batch, error) {
	var sides []*side
	for i := range needs {
		sides = append(sides, &needs[i].own, &needs[i].other)
	}
	if sides = slices.DeleteFunc(sides, func(side *side) bool { return side.columns == nil }); len(sides) == 0 {
		return nil, nil
	}
	keys := takeKeys(def, sides[0].columns, nil)
	for _, side := range sides {
		for k, i := range def.Key {
			keys[k].AppendRow(side.columns[i], side.row)
		}
	}
	rows, found, err := s.table.Lookup(def, keys)
	for i, f := range found {
		sides[i].Found, sides[i].stored = f, i
	}
	return rows, err
}
