package define

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/refusal"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/upsert"
)

// topicPatience has room for a first connection, with its handshakes.
const topicPatience = 5 * time.Second

// FromBeginning returns a definition whose stream starts where its topic does.
func FromBeginning(def *schema.Definition) *schema.Definition {
	if def.Stream == nil {
		return def
	}
	whole, stream := *def, *def.Stream
	whole.Stream, stream.Start = &stream, schema.Start{}
	return &whole
}

// ForRebuild is Stored with the refusal of a rebuild.
func ForRebuild(name string, state *catalog.State) (*schema.Definition, error) {
	def, err := Stored(name, state)
	if err != nil {
		return nil, refusal.New(refusal.ErrInvalid, "Cannot rebuild %s: %w", catalog.NameWithType(name), err)
	}
	return def, nil
}

// RebuildNeedsForce is the refusal for a cause that one of the checks below has found.
func RebuildNeedsForce(name string, cause error) error {
	return refusal.New(refusal.ErrConflict, "Cannot rebuild %s without force=true: %w", catalog.NameWithType(name), cause)
}

// CheckNeverMoved reports a table that was moved over a gap, after which its offsets say nothing of its earlier rows.
func CheckNeverMoved(cursors []table.Cursor) error {
	if slices.ContainsFunc(cursors, func(c table.Cursor) bool { return c.Last.Epoch > 0 }) {
		return errors.New("it was once resumed with consumeFrom, so it may hold rows from records that the topic no longer has")
	}
	return nil
}

// CheckNothingPushed reports live rows that came by a push. Only an upsert table stores where its rows came from.
func CheckNothingPushed(snapshot *table.Snapshot) error {
	if snapshot.Definition.Upsert == nil {
		return nil
	}
	total := 0
	for _, segment := range snapshot.Segments {
		for _, block := range segment.Blocks {
			pushed, err := upsert.CountPushed(block.Block, block.Hidden)
			if err != nil {
				return fmt.Errorf("it is not known whether it holds pushed rows: %w", err)
			}
			total += pushed
		}
	}
	if total > 0 {
		return fmt.Errorf("%d of its rows were pushed or backfilled, and would be lost", total)
	}
	return nil
}

// CheckTopicIsWhole reports a topic that has lost its first records.
func CheckTopicIsWhole(ctx context.Context, def *schema.Definition, options ingest.Options) error {
	if def.Stream == nil {
		return errors.New("it reads no stream, so all of its rows would be lost")
	}
	ctx, cancel := context.WithTimeout(ctx, topicPatience)
	defer cancel()
	extent, err := ingest.Survey(ctx, def.Stream, options)
	if err == nil && len(extent.First) == 0 {
		err = errors.New("it does not exist")
	}
	if err != nil {
		return fmt.Errorf("it is not known whether topic %q still holds its rows: %w", def.Stream.Topic, err)
	}
	for _, partition := range slices.Sorted(maps.Keys(extent.First)) {
		if first := extent.First[partition]; first > 0 {
			return fmt.Errorf("partition %d of topic %q now starts at offset %d, so rows from earlier records would be lost", partition, def.Stream.Topic, first)
		}
	}
	return nil
}

// CheckSameTopic reports an old table that has read records which the new one, at the topic's end, has not.
func CheckSameTopic(old *schema.Definition, read, reached []table.Cursor) error {
	stream := old.Stream
	if stream == nil {
		return ErrNoStream(old.Name) // it was removed between the check and the start
	}
	wanted := stream.Partitions
	for _, was := range read {
		if was.Partition < 0 || was.Next == 0 || wanted != nil && !slices.Contains(wanted, was.Partition) {
			continue
		}
		covers := func(c table.Cursor) bool {
			return c.Partition == was.Partition && c.Next >= was.Next && (c.TopicID == was.TopicID || was.TopicID == [16]byte{})
		}
		if !slices.ContainsFunc(reached, covers) {
			return fmt.Errorf("partition %d of topic %q was recreated or cut short after the table read it, so rows would be lost; "+
				"force=true accepts that", was.Partition, was.Topic)
		}
	}
	return nil
}
