package group

import (
	"github.com/gamay-db/gamay/internal/vector"
)

// Shards is the number of parts into which a Splitter cuts keys.
const Shards = 1 << shardBits

const (
	shardBits = 8
	// leadValues is how many values one column must have shown for shards to go by it alone.
	leadValues = 16 * Shards
)

// A Splitter deals keys out to shards, each with a table that is small enough for the processor's cache. Unlike
// partitions, shards mean nothing outside one aggregation. It never changes, so goroutines share it.
//
// The 256 integers that differ in only their last byte all go to different shards, starting from one that a hash of
// the other bytes picks. So any keys spread evenly, and yet a shard's table can drop that byte: keys that lay close
// together still do, and it finds them in an array.
type Splitter struct {
	types    []vector.Type
	from, to int // the columns that settle the shard
}

// Splitter returns a splitter for keys like the table's.
func (t *Table) Splitter() *Splitter {
	s, most := &Splitter{to: len(t.columns)}, leadValues
	for i, column := range t.columns {
		if s.types = append(s.types, column.typ); column.Len() > most {
			s.from, s.to, most = i, i+1, column.Len()
		}
	}
	return s
}

func (s *Splitter) byInteger() bool {
	return s.to == s.from+1 && s.types[s.from].Class() == vector.IntClass
}

// NewTable returns an empty table for the keys of one shard.
func (s *Splitter) NewTable() *Table {
	t := NewTable(s.types)
	if t.packed = newPackedTable(s.types); s.byInteger() {
		t.columns[s.from].ints.shift = shardBits
	}
	return t
}

// Split writes the shard of each row of flat keys to shards.
func (s *Splitter) Split(keys []*vector.Vector, shards []uint8) {
	if s.byInteger() {
		lead := keys[s.from]
		for i, key := range lead.Ints[:len(shards)] {
			shards[i] = uint8(key) + uint8(uint64(key>>shardBits)*mixer>>(64-shardBits))
		}
		for i, null := range lead.Nulls {
			if null {
				shards[i] = 0
			}
		}
		return
	}
	some := make([]*vector.Vector, s.to-s.from)
	var hashes [vector.BatchRows]uint64
	for from := 0; from < len(shards); from += len(hashes) {
		to := min(from+len(hashes), len(shards))
		for i := range some {
			some[i] = keys[s.from+i].Slice(from, to)
		}
		clear(hashes[:])
		hashRows(some, hashes[:to-from])
		for i, hash := range hashes[:to-from] {
			shards[from+i] = uint8(hash >> (64 - shardBits))
		}
	}
}
