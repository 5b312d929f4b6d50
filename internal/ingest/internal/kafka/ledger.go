package kafka

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/gamay-db/gamay/internal/table"
)

const (
	memoPartition = -1 // the cursor whose State is the memo, as JSON
	retired       = -1 // the Next of a partition that a topic lacks since it was created again
)

// A memo is what a source remembers across restarts besides its offsets.
type memo struct {
	// Initial is how many partitions the topic had when the table first looked, so 0 if it did not exist. Only
	// those follow the offset setting: all that is in the others was written after the table's start.
	Initial *int32 `json:"initial,omitempty"`
	// Leaders has, for each partition, the epoch of the leader that it is being read from.
	Leaders map[int32]int32 `json:"leaders,omitempty"`
	// Forks has, for each partition that has had another leader, where the records of later leaders than that begin.
	Forks map[int32]fork `json:"forks,omitempty"`
	// Gap is why the source has stopped. It is kept because a log that was cut short may grow over the evidence.
	Gap   string `json:"gap,omitempty"`
	GapIn int32  `json:"gapIn,omitempty"` // the partition
	// Uneven is a partition count that spread keys over shards. It is kept because a later count does not gather them.
	Uneven int32 `json:"uneven,omitempty"`
	// Cut has the partitions that were found to end before their cursors.
	Cut []int32 `json:"cut,omitempty"`
}

// A fork says that the records from an offset on are of later epochs than one.
type fork struct {
	Epoch  int32 `json:"epoch"`
	Offset int64 `json:"offset"`
}

// A ledger is a table's record of one topic.
type ledger struct {
	table *table.Table
	topic string

	writing sync.Mutex // held from reading the memo to storing it
}

// cursors returns those of the topic's partitions, as applied.
func (g *ledger) cursors() []table.Cursor { return g.own(g.table.Cursors()) }

func (g *ledger) own(cursors []table.Cursor) []table.Cursor {
	return slices.DeleteFunc(slices.Clone(cursors), func(c table.Cursor) bool {
		return c.Topic != g.topic || c.Partition == memoPartition || c.Next == retired
	})
}

func byPartition(cursors []table.Cursor) map[int32]table.Cursor {
	index := make(map[int32]table.Cursor, len(cursors))
	for _, c := range cursors {
		index[c.Partition] = c
	}
	return index
}

// epoch returns the epoch of source positions that the topic is being read in.
func (g *ledger) epoch() (epoch uint32) {
	for _, c := range g.table.Cursors() {
		epoch = max(epoch, c.Last.Epoch)
	}
	return epoch
}

func (g *ledger) memo() (memo, error) {
	m := memo{Leaders: map[int32]int32{}, Forks: map[int32]fork{}}
	for _, c := range g.table.Cursors() {
		if c.Topic == g.topic && c.Partition == memoPartition {
			if err := json.Unmarshal(c.State, &m); err != nil {
				return m, fmt.Errorf("the table's record of the topic %q is damaged: %w", g.topic, err)
			}
		}
	}
	return m, nil
}

// write changes the memo and stores cursors, durably and in one piece.
func (g *ledger) write(ctx context.Context, change func(*memo), cursors ...table.Cursor) error {
	g.writing.Lock()
	defer g.writing.Unlock()
	m, err := g.memo()
	if err != nil {
		return err
	}
	change(&m)
	state, err := json.Marshal(m)
	if err != nil {
		return err
	}
	cursors = append(cursors, table.Cursor{Topic: g.topic, Partition: memoPartition, State: state})
	ticket, err := g.table.Apply(ctx, &table.Batch{Definition: g.table.Definition(), Cursors: cursors})
	if err != nil {
		return err
	}
	return g.table.AwaitVisible(ctx, ticket)
}
