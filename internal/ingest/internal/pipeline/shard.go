package pipeline

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/zeebo/xxh3"

	"github.com/gamay-db/gamay/internal/ingest/internal/debezium"
	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/vector"
)

// A producer picks a partition by a hash of the record key's bytes. So a primary key stays in one shard while those
// bytes depend on nothing else and the hash stays the same. No shard sees the others' records: each looks for signs
// of either failing in its own.

const (
	// certainKeys is how many different keys must be where Kafka's default hash puts them before it is taken to be
	// the producer's. Another hash gets that far once in 2^40 partitions, or less.
	certainKeys = 40
	recentKeys  = 4096

	// routedTableField is what Debezium adds to the keys of tables that share a topic.
	routedTableField = "__dbz__physicalTableIdentifier"
)

// A keyMemory is what a partition has learnt of its records' keys.
type keyMemory struct {
	shape   uint64 // 0 before the first
	hashed  uint64 // a bit for each 64th of the default hash's values that has been seen
	foreign bool   // the producer has another hash
}

// A keyGuard is the scratch space of those checks.
type keyGuard struct {
	Replica
	shapes      shaper
	partitioner kgo.TopicPartitioner
	probe       kgo.Record
	recent      []struct{ primary, record uint64 } // hashes, of keys that name no fields
}

func newKeyGuard(p *Pipeline) *keyGuard {
	r := p.options.Replica
	if r == nil || r.Shards < 2 || p.table.Definition().Key == nil {
		return nil
	}
	return &keyGuard{Replica: *r, partitioner: kgo.StickyKeyPartitioner(nil).ForTopic("")}
}

// checkShard returns a Stray if a message may concern a key that another shard has.
func (s *sequencer) checkShard(j *job, i int, p *partition) error {
	var cause string
	switch o := &j.decoder.Outcomes[i]; {
	case o.IsRow():
		cause = s.checkRecordKey(j, i, &p.keys)
	case o.Truncates() && !o.Position.Known:
		cause = "this truncate has no source position, by which the other shards could tell the rows that it removes"
	}
	if cause == "" {
		return nil
	}
	return &Stray{p.Partition, j.messages[i].Offset, cause}
}

// checkRecordKey returns what is wrong with a row's record key, or else adds it to what is known.
func (s *sequencer) checkRecordKey(j *job, i int, known *keyMemory) string {
	g, key := s.guard, j.record(i).Key
	if key == nil {
		return "the record has no key, and the topic must be keyed by the primary key"
	}
	shape := g.shapes.of(key, j.messages[i].Key)
	switch {
	case known.shape == 0:
		if field := s.foreignField(j, i); field != "" {
			return fmt.Sprintf("the record's key has the field %s, which is no part of the primary key", vector.Excerpt(field))
		}
	case shape != known.shape:
		return fmt.Sprintf("the record's key, %s, is not encoded like the earlier ones, so keys have moved to other partitions", jsonpath.Excerpt(j.messages[i].Key))
	}
	if shape == plainShape && !g.isKeyOf(s.keyAt(j.def, j.decoder.Columns, i).hash, key) {
		return "its primary key has just come under another record key, and the topic must be keyed by the primary key"
	}
	if known.shape = shape; known.foreign {
		return ""
	}
	g.probe.Key = key
	switch hash := g.partitioner.Partition(&g.probe, 64*g.Shards); {
	case hash%g.Shards == g.Shard:
		known.hashed |= 1 << (hash / g.Shards)
	case bits.OnesCount64(known.hashed) < certainKeys:
		known.foreign = true
	default:
		return fmt.Sprintf("by the hash that placed the earlier records its key belongs to shard %d, so the partitioner has changed, "+
			"or the topic had a partition count that is no multiple of %d", hash%g.Shards, g.Shards)
	}
	return ""
}

// isKeyOf reports false if a primary key has lately come under another record key.
func (g *keyGuard) isKeyOf(primary uint64, key []byte) bool {
	if g.recent == nil {
		g.recent = make([]struct{ primary, record uint64 }, recentKeys)
	}
	last, record := &g.recent[primary%recentKeys], xxh3.Hash(key)
	same := last.primary != primary || last.record == record
	last.primary, last.record = primary, record
	return same
}

// foreignField returns a field of a message's key that has neither the name nor the value of a part of the primary key.
func (s *sequencer) foreignField(j *job, i int) string {
	key := debezium.NewKey(s.options.Limits.JSONNesting)
	key.Read(j.messages[i].Key)
	var fields map[string]json.RawMessage
	if json.Unmarshal(key.Fields, &fields) != nil {
		return ""
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		explains := func(place int) bool {
			column, value := j.def.Columns[place].Name, j.decoder.Columns[place].FormatJSON(nil, i)
			return strings.EqualFold(column, name) || bytes.Equal(bytes.Trim(value, `"`), bytes.Trim(fields[name], `"`)) ||
				mentions(j.def.Transforms, column, name)
		}
		if name != routedTableField && !slices.ContainsFunc(j.def.Key, explains) {
			return name
		}
	}
	return ""
}

// mentions reports whether a column's transform, or one that it may depend on, may read a field or the whole record key.
func mentions(transforms []schema.Transform, column, field string) bool {
	at := slices.IndexFunc(transforms, func(t schema.Transform) bool { return t.Column == column })
	if at < 0 {
		return false
	}
	text, others := strings.ToLower(transforms[at].Expression), slices.Delete(slices.Clone(transforms), at, at+1)
	return strings.Contains(text, strings.ToLower(field)) || strings.Contains(text, "__key") ||
		slices.ContainsFunc(others, func(t schema.Transform) bool {
			return strings.Contains(text, strings.ToLower(t.Column)) && mentions(others, t.Column, field)
		})
}
