package postgres

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/pg"
)

// stopPatience is how long a stream that is told to stop may take to finish its transaction.
const stopPatience = 2 * time.Second

// A stream joins a slot's reader to an applier, for one set of members.
type stream struct {
	members  []*Member
	stopping chan struct{}
	abort    context.CancelFunc
	done     chan struct{}
	err      error // set before done is closed
}

func (m *mirror) startStream(source source, members []*Member) *stream {
	ctx, abort := context.WithCancel(context.Background())
	s := &stream{members: members, stopping: make(chan struct{}), abort: abort, done: make(chan struct{})}
	go func() {
		defer close(s.done)
		defer bug.Contain(&s.err)
		s.err = s.run(ctx, m, source)
	}()
	return s
}

func (s *stream) run(ctx context.Context, m *mirror, source source) error {
	var reader *slotReader
	a := newApplier(ctx, s.members, cachedTypes(source.address), func(durable uint64) {
		m.update(func() {})
		if durable > 0 && m.mayConfirm(s.members) {
			reader.confirm(durable)
		}
	})
	defer a.close()
	reader, err := readSlot(ctx, source.address, source.slot, source.publication, a.reached)
	if err != nil {
		return err
	}
	defer reader.close()
	if err := checkStart(ctx, source, a.reached); err != nil {
		return err
	}
	m.noteStream(nil)
	if err := a.run(ctx, reader.batches, s.stopping); err != nil {
		return err
	}
	select {
	case <-s.stopping:
		return nil
	default:
		return reader.err
	}
}

// checkStart looks at the slot now that nobody else can move it. PostgreSQL would start from a later place in silence.
func checkStart(ctx context.Context, source source, from uint64) error {
	conn, err := source.address.Connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	slot, err := describeSlot(ctx, conn, source.slot)
	if slot != nil && slot.Confirmed > from {
		return errors.New("the slot has been read by something else")
	}
	return err
}

// stop does nothing to a nil stream.
func (s *stream) stop() {
	if s != nil {
		close(s.stopping)
		defer time.AfterFunc(stopPatience, s.abort).Stop()
		<-s.done
		s.abort()
	}
}

func cachedTypes(address pg.Address) typeFinder {
	known := map[uint32]pg.Type{}
	return func(ctx context.Context, oids []uint32) (map[uint32]pg.Type, error) {
		if !slices.ContainsFunc(oids, func(oid uint32) bool { _, found := known[oid]; return !found }) {
			return known, nil
		}
		conn, err := address.Connect(ctx)
		if err != nil {
			return nil, err
		}
		defer conn.Close()
		types, err := conn.Types(ctx, oids)
		if err == nil {
			maps.Copy(known, types)
		}
		return known, err
	}
}
