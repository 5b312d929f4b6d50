package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gamay-db/gamay/ingest"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vfs"
	"github.com/gamay-db/gamay/schema"
	"github.com/gamay-db/gamay/upsert"
)

// topicAttempts gives a first connection, with its handshakes, more than the second that one Status waits.
const topicAttempts = 4

// checkRebuild refuses to rebuild a table whose topic may not hold all that the table has read.
func (s *Server) checkRebuild(ctx context.Context, name string) error {
	t, err := s.Table(name)
	if err != nil {
		return err
	}
	def, err := s.defineForRebuild(name)
	if err != nil {
		return err
	}
	err = s.checkTopicIsWhole(ctx, def)
	if now := t.current.Load(); err == nil && now.fault == nil {
		err = cmp.Or(checkNeverMoved(now.store), now.read(checkNothingPushed))
	}
	if err != nil {
		return refuse(ErrConflict, "Cannot rebuild %s without force=true: %w", NameWithType(name), err)
	}
	return nil
}

// checkNeverMoved reports a table that was moved over a gap, after which its offsets say nothing of its earlier rows.
func checkNeverMoved(store *table.Table) error {
	if slices.ContainsFunc(store.Cursors(), func(c table.Cursor) bool { return c.Last.Epoch > 0 }) {
		return errors.New("it was once resumed with consumeFrom, so it may hold rows from records that the topic no longer has")
	}
	return nil
}

// checkNothingPushed reports live rows that came by a push. Only an upsert table stores where its rows came from.
func checkNothingPushed(snapshot *table.Snapshot) error {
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

// checkTopicIsWhole asks through a paused feed of its own, since the table may be too damaged to have one.
func (s *Server) checkTopicIsWhole(ctx context.Context, def *schema.Definition) error {
	if def.Stream == nil {
		return errors.New("it reads no stream, so all of its rows would be lost")
	}
	scratch, err := table.Open(vfs.NewMem(), "scratch", def, s.log)
	if err != nil {
		return err
	}
	defer scratch.Close()
	options := s.options
	options.Paused = true
	feed, err := ingest.Start(scratch, options, s.log)
	if err != nil {
		return err
	}
	defer feed.Close()
	var status ingest.Status
	for range topicAttempts {
		if status = feed.Status(ctx); status.Problem == "" {
			break
		}
	}
	if status.Problem != "" || len(status.Partitions) == 0 {
		return fmt.Errorf("it is not known whether topic %q still holds its rows: %s", def.Stream.Topic, cmp.Or(status.Problem, "Kafka names no partition"))
	}
	for _, p := range status.Partitions {
		if p.First > 0 {
			return fmt.Errorf("partition %d of topic %q now starts at offset %d, so rows from earlier records would be lost", p.Partition, def.Stream.Topic, p.First)
		}
	}
	return nil
}

// checkSameTopic reports an old table that has read records which the new one, at the topic's end, has not.
func checkSameTopic(old *table.Table, reached []table.Cursor) error {
	if old == nil {
		return nil
	}
	stream := old.Definition().Stream
	if stream == nil {
		return errNoStream(old.Definition().Name) // it was removed between the check and the start
	}
	wanted := stream.Partitions
	for _, was := range old.Cursors() {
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
