package state

import (
	"cmp"
	"maps"
)

// Offsets are, for each partition, the offset to read next. A partition that is not listed is at 0. They convert
// to and from table.Offsets.
type Offsets struct {
	TopicID [16]byte        `json:"topicId,omitzero"`
	Stream  map[int32]int64 `json:"stream,omitempty"` // of the table's topic
	Pushes  int64           `json:"pushes,omitempty"` // of the generation's push topic
}

// Max returns the greater offset of each partition.
func (o Offsets) Max(other Offsets) Offsets {
	greatest := Offsets{TopicID: cmp.Or(o.TopicID, other.TopicID), Stream: make(map[int32]int64, len(o.Stream)), Pushes: max(o.Pushes, other.Pushes)}
	maps.Copy(greatest.Stream, o.Stream)
	for partition, offset := range other.Stream {
		greatest.Stream[partition] = max(greatest.Stream[partition], offset)
	}
	return greatest
}

// Covers reports whether o is at or past other in every partition.
func (o Offsets) Covers(other Offsets) bool {
	for partition, offset := range other.Stream {
		if o.Stream[partition] < offset {
			return false
		}
	}
	return o.Pushes >= other.Pushes
}

// OfShard returns the offsets of the partitions that one of some shards reads. The first shard takes the pushes.
func (o Offsets) OfShard(shard, shards int) Offsets {
	own := Offsets{TopicID: o.TopicID, Stream: maps.Clone(o.Stream)}
	maps.DeleteFunc(own.Stream, func(partition int32, _ int64) bool { return int(partition)%shards != shard })
	if shard == 0 {
		own.Pushes = o.Pushes
	}
	return own
}

// Starts are the offsets at which every replica begins to read a topic, by partition. Negative keys are the feed's own.
type Starts map[int32]int64
