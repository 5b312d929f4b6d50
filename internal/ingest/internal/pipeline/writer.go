package pipeline

import (
	"context"

	"github.com/gamay-db/gamay/internal/ingest/internal/decode"
)

// A Writer cuts one goroutine's messages into jobs. After an error it must not be used again.
type Writer struct {
	run  *Run
	job  *job // nil until there is something to hold
	push Push
	rows int // that the job may have
}

// NewWriter returns a writer whose messages are applied in the order in which they are written.
func (r *Run) NewWriter() *Writer { return &Writer{run: r} }

func (w *Writer) open() *job {
	if w.job == nil {
		w.job = w.run.pipeline.jobs.Get().(*job)
		w.job.push, w.rows = w.push, w.run.pipeline.mostRows()
	}
	return w.job
}

// Buffer returns memory for the bytes of messages, which the caller may grow. It is the writer's until the next
// Flush, and is reused only once the messages written until then have been applied.
func (w *Writer) Buffer() *[]byte {
	j := w.open()
	if j.buffer == nil {
		j.buffer = buffers.Get().(*[]byte)
	}
	return j.buffer
}

// Write adds a message, whose bytes must be in Buffer or never change.
func (w *Writer) Write(m *decode.Message) error {
	j := w.open()
	if len(j.records) >= w.rows || j.bytes >= 2*JobBytes {
		// More messages lie in the same buffer, so it moves on to the next job, which is recycled later.
		w.job = nil
		next := w.open()
		j.buffer, next.buffer = next.buffer, j.buffer
		if err := w.submit(j); err != nil {
			return err
		}
		j = next
	}
	j.records, j.bytes = append(j.records, *m), j.bytes+len(m.Key)+len(m.Value)
	return nil
}

// Advance says that a partition has no more messages before an offset.
func (w *Writer) Advance(partition int32, next int64) {
	j := w.open()
	if last := len(j.marks) - 1; last >= 0 && j.marks[last].partition == partition {
		j.marks = j.marks[:last]
	}
	j.marks = append(j.marks, mark{partition: partition, next: next})
}

// IsFull reports whether it is time to Flush.
func (w *Writer) IsFull() bool {
	j := w.job
	return j != nil && (j.bytes >= JobBytes || j.buffer != nil && len(*j.buffer) >= JobBytes)
}

// Flush hands over what has been written. It blocks while the table is behind.
func (w *Writer) Flush() error {
	j := w.job
	if j == nil || len(j.records)+len(j.marks)+len(j.resumed) == 0 {
		return nil
	}
	w.job = nil
	return w.submit(j)
}

// Drain is Flush, and returns once all that has been written is applied.
func (w *Writer) Drain() error {
	j, drained := w.open(), make(chan struct{})
	j.drained, w.job = drained, nil
	if err := w.submit(j); err != nil {
		return err
	}
	<-drained
	return context.Cause(w.run.ctx)
}

func (w *Writer) submit(j *job) (err error) {
	if j.lease, err = decoding.Take(w.run.ctx, j.weight(len(w.run.pipeline.table.Definition().Columns))); err != nil {
		return err
	}
	select {
	case w.run.queue <- j:
	case <-w.run.ctx.Done():
		j.lease.End()
		return context.Cause(w.run.ctx)
	}
	go func() { j.decoded <- j.decode(w.run.ctx, w.run.pipeline) }() // the applier waits for it
	return nil
}
