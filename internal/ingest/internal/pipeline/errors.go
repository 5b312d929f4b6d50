package pipeline

import (
	"errors"
	"fmt"
)

// ErrNoColumn ends a run at a message whose field AddColumns has failed to take.
var ErrNoColumn = errors.New("cannot add a column")

// A Stray ends a run at a record that could put one key into two shards. The record has not been passed.
type Stray struct {
	Partition int32
	Offset    int64
	Cause     string
}

func (s *Stray) Error() string {
	return fmt.Sprintf("stopped at offset %d of partition %d, which could put a key into two shards: %s", s.Offset, s.Partition, s.Cause)
}

// A Gap ends a run whose source positions have started again from lower down, so that new events would lose to old
// ones. The message at Offset has not been applied. A new epoch lets the source go on.
type Gap struct {
	Partition int32
	Offset    int64
	Cause     string
}

func (g *Gap) Error() string {
	return fmt.Sprintf("stopped at a gap in the source's log, at offset %d of partition %d: %s", g.Offset, g.Partition, g.Cause)
}

// A Halt ends a run at a record that cannot be decoded, as stopOnDecodeError asks. The record has not been passed.
type Halt struct {
	Partition int32
	Offset    int64
	Cause     error
}

func (h *Halt) Error() string {
	return fmt.Sprintf("stopped at offset %d of partition %d, as stopOnDecodeError asks: %v", h.Offset, h.Partition, h.Cause)
}

func (h *Halt) Unwrap() error { return h.Cause }
