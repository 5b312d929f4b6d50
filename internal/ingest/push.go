package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/gamay-db/gamay/internal/ingest/internal/decode"
	"github.com/gamay-db/gamay/internal/ingest/internal/pipeline"
	"github.com/gamay-db/gamay/internal/ingest/internal/split"
	"github.com/gamay-db/gamay/internal/machine"
)

// A BodyError is a push whose body cannot be split into messages past some point. Those before it were applied.
type BodyError struct {
	Offset             int64 // in the body, from 0
	Cause              string
	Accepted, Rejected int64
}

func (e *BodyError) Error() string {
	return fmt.Sprintf("cannot read the body past byte %d: %s; before that, %d messages were accepted and %d rejected",
		e.Offset, e.Cause, e.Accepted, e.Rejected)
}

// PushOptions says how a push's rows rank.
type PushOptions struct {
	// Backfill makes each row lose to any streamed version of its key, whichever arrives first.
	Backfill bool
	// Recent vouches that a backfill's rows were read from their source in the last 7 days. A table that has forgotten
	// older deletes then takes them for keys that it does not have.
	Recent bool
}

// Push applies the messages in body: one object, an array, or a run of objects such as JSON Lines. It returns once
// they are durable and visible. Every message counts as accepted or rejected, and one that the filter drops, or that
// is not a row, is accepted.
//
// The body is streamed, so beside an error the counts say how much of it was applied. The error is a *BodyError,
// wraps body's own, or is the table's. Pushes take turns, since a retry may arrive while its first attempt runs.
func (f *Feed) Push(ctx context.Context, body io.Reader, o PushOptions) (accepted, rejected int64, err error) {
	if f.replica != nil {
		return 0, 0, errors.New("a replica takes pushes only through its push topic")
	}
	totals, err := f.takeTurn(ctx, body, o)
	return totals.Accepted, totals.Rejected, cmp.Or(f.table.AwaitVisible(ctx, totals.Ticket), asBodyError(err, totals))
}

func asBodyError(err error, totals pipeline.Totals) error {
	if broken, ok := errors.AsType[*split.Error](err); ok {
		return &BodyError{broken.Offset, broken.Cause, totals.Accepted, totals.Rejected}
	}
	return err
}

// takeTurn does not wait for the sync, so that small pushes share one.
func (f *Feed) takeTurn(ctx context.Context, body io.Reader, o PushOptions) (pipeline.Totals, error) {
	select {
	case f.pushing <- struct{}{}:
		defer func() { <-f.pushing }()
	case <-ctx.Done():
		return pipeline.Totals{}, ctx.Err()
	}
	produce := func(ctx context.Context, run *pipeline.Run) error {
		return newPush(run.NewWriter(), f.limits).read(ctx, body)
	}
	if o.Backfill {
		return f.pipeline.Backfill(ctx, o.Recent, produce)
	}
	return f.pipeline.Run(ctx, nil, produce)
}

// A messageWriter is a pipeline's writer, or one with its contract for a push topic.
type messageWriter interface {
	Buffer() *[]byte
	Write(*decode.Message) error
	Flush() error
}

// A push is one body on its way into a writer.
type push struct {
	writer   messageWriter
	splitter split.Splitter
	next     decode.Message // its Offset counts the body's messages from 0
	unread   []byte         // the start of a message that the last buffer cut off
	carried  []byte         // the memory of unread, unless that is still in the buffer

	isLong  bool // the body is more than a trifle
	lease   *machine.Lease
	roomFor int64 // the very long message that has had its room, or -1
}

func newPush(w messageWriter, limits decode.Limits) *push {
	return &push{
		writer:   w,
		splitter: split.Splitter{MessageBytes: limits.MessageBytes, Nesting: limits.JSONNesting},
		next:     decode.Message{Partition: -1, Millis: time.Now().UnixMilli()},
		roomFor:  -1,
	}
}

// pushBuffers is the memory of all pushes whose bodies are not short.
var pushBuffers = machine.NewBudget(machine.Pushes.Bytes(), machine.LeaseTerm)

func (p *push) read(ctx context.Context, body io.Reader) error {
	defer func() { p.lease.End() }()
	for ctx.Err() == nil {
		data, readErr := p.readMore(ctx, body)
		final := readErr == io.EOF //nolint:errorlint // only the bare EOF is a body's proper end
		if !final && readErr != nil {
			readErr = fmt.Errorf("cannot read the body: %w", readErr)
		}
		err := p.write(data, final)
		switch err = cmp.Or(p.writer.Flush(), err); {
		case err != nil || final:
			return err
		case readErr != nil:
			return readErr
		}
	}
	return context.Cause(ctx)
}

// readMore returns the unread bytes and some more, in the writer's buffer.
func (p *push) readMore(ctx context.Context, body io.Reader) (data []byte, err error) {
	buffer := p.writer.Buffer()
	if data = p.unread; !p.isLong {
		p.isLong = true
		if *buffer, err = fill(slices.Grow((*buffer)[:0], machine.Trifle), machine.Trifle, body); err != nil {
			return *buffer, err
		}
		data = *buffer
	}
	// Doubling keeps the cost of looking at a long message again and again in proportion to its length.
	size := max(pipeline.JobBytes, min(2*len(data), p.splitter.MessageBytes+pipeline.JobBytes))
	if err := p.awaitMemory(ctx, size); err != nil {
		return nil, err
	}
	*buffer = append(slices.Grow((*buffer)[:0], size), data...)
	return fill(*buffer, size, body)
}

// awaitMemory takes room for a buffer. A very long message gets all that it could come to need, and keeps that until it
// has ended, or many of them could each be waiting with half of theirs in hand.
func (p *push) awaitMemory(ctx context.Context, size int) (err error) {
	const veryLong = 8 * pipeline.JobBytes
	if size > veryLong && p.roomFor == p.next.Offset {
		return nil
	} else if p.lease.End(); size > veryLong {
		size, p.roomFor = p.splitter.MessageBytes, p.next.Offset
	}
	p.lease, err = pushBuffers.Take(ctx, 2*size)
	return err
}

// fill reads until data has the given size. Unlike io.ReadFull, it keeps a body's end apart from its being cut off.
func fill(data []byte, size int, body io.Reader) (_ []byte, err error) {
	for len(data) < size && err == nil {
		var n int
		n, err = body.Read(data[len(data):size])
		data = data[:len(data)+n]
	}
	return data, err
}

func (p *push) write(data []byte, final bool) error {
	for first := p.next.Offset; ; {
		used, piece, err := p.splitter.Next(data, final)
		if data = data[used:]; piece.Text == nil {
			if p.unread = data; p.next.Offset > first { // the buffer goes with those messages
				p.carried = append(p.carried[:0], data...)
				p.unread = p.carried
			}
			return err
		}
		p.next.Value, p.next.Size = piece.Text, piece.Size
		if err := p.writer.Write(&p.next); err != nil {
			return err
		}
		p.next.Offset++
	}
}
