package table

import (
	"testing"

	"github.com/gamay-db/gamay/internal/upsert"
)

func TestASegmentClosesAtOnceAndIsSealedWhenItsBlocksAreEncoded(t *testing.T) {
	def := pairs(flushAt(2))
	table := &Table{limits: defaultLimits, layout: must(layoutOf(def)), state: &state{}, pending: newFrame(nil), index: upsert.NewIndex(def)}
	table.definition.Store(def)
	s, c := table.state, &committer{Table: table, writer: &logWriter{}}
	b := span(def, 0, 1, "x")
	_, _, err := table.addNewRows(must(table.conform(b)), b)
	check(err)
	last, result := s.last, make(chan encoded, 1)
	s.builder, s.encodings = nil, []encoding{{block: last, result: result}}

	table.endSegment() // it would wait for ever
	equal(t, "due before the block is encoded", c.checkpointDue(0, false), false)
	equal(t, "due at the end", c.checkpointDue(0, true), true)
	result <- encoded{data: last.data.Encode()}
	s.adoptEncodings()
	equal(t, "due afterwards", c.checkpointDue(0, false), true)
}
