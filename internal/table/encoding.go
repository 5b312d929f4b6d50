package table

import "github.com/gamay-db/gamay/segment"

// encodeAtOnce is the most rows of a block that is encoded under the table's lock.
const encodeAtOnce = 4096

// An encoding is a block that has ended, and is being brought into its stored form beside ingest. Until then it is
// read as it was built. There is one at a time, so ingest cannot run away from it.
type encoding struct {
	block  *block
	result chan *segment.Block
}

func (s *state) encode(b *block) {
	s.awaitEncoding()
	plain := b.data
	if plain.Rows() <= encodeAtOnce {
		s.setData(b, plain.Encode())
		return
	}
	result, wake := make(chan *segment.Block, 1), s.wake
	s.encoding = &encoding{block: b, result: result}
	go func() {
		result <- plain.Encode()
		nudge(wake)
	}()
}

// adoptEncoding takes an encoded block into use if it is ready.
func (s *state) adoptEncoding() {
	if s.encoding != nil && len(s.encoding.result) > 0 {
		s.awaitEncoding()
	}
}

func (s *state) awaitEncoding() {
	if e := s.encoding; e != nil {
		s.encoding = nil
		s.setData(e.block, <-e.result)
	}
}
