package table

import (
	"runtime"
	"slices"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/segment"
	"github.com/gamay-db/gamay/internal/turn"
)

// mostEncodings bounds the blocks that are encoded at one time, so that ingest cannot run away from them.
const mostEncodings = 4

// An encoder says how a state's blocks are encoded.
type encoder struct {
	atOnce int             // the most rows for which that is done under the table's lock
	wake   chan<- struct{} // to nudge when a larger one is done
}

// An encoding is a block that has ended, and is being brought into its stored form beside ingest. Until then it is
// read as it was built.
type encoding struct {
	block  *block
	result chan encoded
}

type encoded struct {
	data     *segment.Block
	panicked error
}

func (s *state) encode(b *block) {
	plain := b.data
	if plain.Rows() <= s.encoder.atOnce {
		s.setData(b, plain.Encode())
		return
	}
	if len(s.encodings) >= min(runtime.GOMAXPROCS(0), mostEncodings) {
		s.awaitOldestEncoding()
	}
	result, wake := make(chan encoded, 1), s.encoder.wake
	s.encodings = append(s.encodings, encoding{block: b, result: result})
	go func() {
		result <- encodeAside(plain)
		turn.Nudge(wake)
	}()
}

func encodeAside(plain *segment.Block) (e encoded) {
	e.panicked = bug.Guard(func() error { e.data = plain.Encode(); return nil })
	return e
}

// adoptEncodings takes the encoded blocks into use that are ready.
func (s *state) adoptEncodings() {
	for len(s.encodings) > 0 && len(s.encodings[0].result) > 0 {
		s.awaitOldestEncoding()
	}
}

func (s *state) awaitEncodings() {
	for len(s.encodings) > 0 {
		s.awaitOldestEncoding()
	}
}

// encodingClosed reports whether a closed segment has a block that is not ready to be written.
func (s *state) encodingClosed() bool {
	return len(s.encodings) > 0 && s.encodings[0].block.part != s.consuming()
}

func (s *state) awaitOldestEncoding() {
	oldest := s.encodings[0]
	s.encodings = slices.Delete(s.encodings, 0, 1)
	e := <-oldest.result
	if e.panicked != nil {
		panic(e.panicked) // as if it had been encoded here, where a panic stops the table's writes
	}
	s.setData(oldest.block, e.data)
}
