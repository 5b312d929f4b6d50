package table

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/upsert"
)

// Cursors returns the cursors as applied, by topic and partition: where a source resumes.
func (t *Table) Cursors() []Cursor {
	t.mu.Lock()
	defer t.mu.Unlock()
	cursors := slices.Clone(t.state.cursors)
	for i := range cursors {
		cursors[i].State = bytes.Clone(cursors[i].State)
	}
	return cursors
}

func (t *Table) advance(cursors ...Cursor) {
	t.state.advance(cursors)
	t.pending.advance(cursors)
}

// advance copies cursors over those of their partitions.
func (s *state) advance(cursors []Cursor) {
	for _, c := range cursors {
		c.State = append([]byte(nil), c.State...)
		i, known := slices.BinarySearchFunc(s.cursors, c, func(a, b Cursor) int {
			return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Partition, b.Partition))
		})
		if known {
			s.cursors[i] = c
		} else {
			s.cursors = slices.Insert(s.cursors, i, c)
		}
	}
}

// reached reports whether the stream's cursors are at or past ends. A partition without one is at 0.
func reached(cursors []Cursor, stream *schema.Stream, ends map[int32]int64) bool {
	next := make(map[int32]int64, len(cursors))
	for _, c := range cursors {
		if stream == nil || c.Topic == stream.Topic {
			next[c.Partition] = c.Next
		}
	}
	for partition, end := range ends {
		if next[partition] < end {
			return false
		}
	}
	return true
}

func appendCursors(dst []byte, cursors []Cursor) []byte {
	dst = codec.AppendUint(dst, len(cursors))
	for _, c := range cursors {
		dst = append(codec.AppendBytes(dst, c.Topic), c.TopicID[:]...)
		dst = codec.AppendInt(codec.AppendInt(dst, c.Partition), c.Next)
		dst = codec.AppendBytes(codec.AppendInt(appendPosition(dst, c.Last), c.Millis), c.State)
	}
	return dst
}

// readCursors returns cursors whose State shares the file's memory.
func readCursors(r *codec.Reader) []Cursor {
	cursors := make([]Cursor, r.Count())
	for i := range cursors {
		c := &cursors[i]
		c.Topic = r.Text()
		copy(c.TopicID[:], r.Take(len(c.TopicID)))
		c.Partition, c.Next = int32(r.Int()), r.Int()
		c.Last, c.Millis, c.State = readPosition(r), r.Int(), r.Bytes()
	}
	return cursors
}

func appendPosition(dst []byte, p upsert.Position) []byte {
	dst = codec.AppendUint(codec.AppendUint(codec.AppendBool(dst, p.Known), p.Epoch), p.Phase)
	return codec.AppendUint(codec.AppendUint(dst, p.High), p.Low)
}

func readPosition(r *codec.Reader) upsert.Position {
	return upsert.Position{
		Known: r.Bool(), Epoch: uint32(r.UpTo(math.MaxUint32)), Phase: uint8(r.UpTo(math.MaxUint8)), High: r.Uint(), Low: r.Uint(),
	}
}
