package pipeline

import "fmt"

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
