package table

import (
	"runtime"
	"slices"

	"github.com/gamay-db/gamay/segment"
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
	result chan *segment.Block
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
	result, wake := make(chan *segment.Block, 1), s.encoder.wake
	s.encodings = append(s.encodings, encoding{block: b, result: result})
	go func() {
		result <- plain.Encode()
		nudge(wake)
	}()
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
	s.setData(oldest.block, <-oldest.result)
}
