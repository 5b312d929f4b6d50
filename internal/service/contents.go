package service

import (
	"slices"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/table"
)

// Read runs work on one snapshot of a store. A page that cannot be read fails it with the name of the file.
func Read(store *table.Table, work func(*table.Snapshot) error) error {
	snapshot, err := store.Pin()
	if err != nil {
		return err
	}
	defer snapshot.Release()
	return bug.Guard(func() error { return work(snapshot) })
}

// A Segment is the figures of one segment.
type Segment struct {
	Name    string `json:"name"`
	Sealed  bool   `json:"sealed"`
	Bytes   int64  `json:"bytes"`
	Live    int    `json:"liveRows"`
	Dead    int    `json:"deadRows"`
	Markers int    `json:"deleteMarkers"`
}

// SegmentsOf lists a snapshot's segments, oldest first. It never returns nil.
func SegmentsOf(snapshot *table.Snapshot) []Segment {
	segments := make([]Segment, len(snapshot.Segments))
	for i, segment := range snapshot.Segments {
		dead, markers := segment.Dead()
		segments[i] = Segment{segment.Name, segment.Sealed, segment.Bytes, segment.Live(), dead, markers}
	}
	return segments
}

// MergeSegments lists the segments of a table's shards. It never returns nil.
func MergeSegments(shards [][]Segment) []Segment {
	return append([]Segment{}, slices.Concat(shards...)...)
}

// An Index is how far one index is built.
type Index struct {
	Column string           `json:"column"`
	Kind   schema.IndexKind `json:"type"`
	Bytes  int64            `json:"bytes"`
	// Each block counts in one of these.
	Indexed int `json:"blocksIndexed"`
	Scanned int `json:"blocksScanned"`
	Pending int `json:"blocksPending"`
}

// IndexesOf describes each index of a snapshot's definition. It never returns nil.
func IndexesOf(snapshot *table.Snapshot) []Index {
	indexes := make([]Index, len(snapshot.Definition.Indexes))
	for i := range indexes {
		indexes[i] = describeIndex(&snapshot.Definition.Indexes[i], snapshot)
	}
	return indexes
}

func describeIndex(x *schema.Index, snapshot *table.Snapshot) Index {
	index := Index{Column: x.Column, Kind: x.Kind}
	for _, segment := range snapshot.Segments {
		for _, b := range segment.Blocks {
			size, current := b.IndexSize(x)
			switch index.Bytes += int64(size); {
			case !current || x.Kind == schema.SortedIndex && b.Live > 0 && !b.InOrder(x):
				index.Pending++
			case size > 0:
				index.Indexed++
			default:
				index.Scanned++
			}
		}
	}
	return index
}

// MergeIndexes adds up the indexes of a table's shards.
func MergeIndexes(shards [][]Index) []Index {
	whole := []Index{}
	for _, x := range slices.Concat(shards...) {
		at := slices.IndexFunc(whole, func(other Index) bool { return other.Column == x.Column && other.Kind == x.Kind })
		if at < 0 {
			whole = append(whole, x)
			continue
		}
		sum := &whole[at]
		sum.Bytes, sum.Indexed, sum.Scanned, sum.Pending = sum.Bytes+x.Bytes, sum.Indexed+x.Indexed, sum.Scanned+x.Scanned, sum.Pending+x.Pending
	}
	return whole
}

// Rejections are the messages that did not become rows.
type Rejections struct {
	Total  int64
	Latest []table.Rejection // those that are kept, oldest first
}

// RejectionsOf returns a copy of a snapshot's rejections.
func RejectionsOf(snapshot *table.Snapshot) Rejections {
	rejections := Rejections{snapshot.Rejected, slices.Clone(snapshot.Rejections)}
	for i, r := range rejections.Latest {
		rejections.Latest[i].Key, rejections.Latest[i].Value = slices.Clone(r.Key), slices.Clone(r.Value)
	}
	return rejections
}

// MergeRejections puts the rejections of a table's shards in the order of their times.
func MergeRejections(shards []Rejections) (whole Rejections) {
	if len(shards) == 1 {
		return shards[0]
	}
	for _, shard := range shards {
		whole.Total, whole.Latest = whole.Total+shard.Total, append(whole.Latest, shard.Latest...)
	}
	slices.SortStableFunc(whole.Latest, func(a, b table.Rejection) int { return a.At.Compare(b.At) })
	return whole
}
