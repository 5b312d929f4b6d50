package load

import (
	"fmt"
	"sync"
)

const (
	// mostBatchBytes hides a push's sync, and still lets other pushes to the table have their turns.
	mostBatchBytes = 8 << 20
	mostBatchRows  = 200_000
	// firstBatchRows is as many rejections as a table keeps, so that a file whose rows all fail is explained from its first.
	firstBatchRows = 100
)

// A batch is some rows of a file, in order.
type batch struct {
	lines    []byte // the JSON of those without a fault
	rows     []row
	fraction float64 // of the file, at the last
}

// A row is one of a batch's.
type row struct {
	from, to int   // in lines
	number   int64 // in the file, from 1
	line     int   // 0 in a file that has none
	crowded  bool  // the row before starts on the same line
	fault    error
}

func (r row) place() string {
	switch {
	case r.line == 0:
		return fmt.Sprintf("row %d", r.number)
	case r.crowded:
		return fmt.Sprintf("line %d, row %d", r.line, r.number)
	}
	return fmt.Sprintf("line %d", r.line)
}

// A queue gathers one goroutine's rows for another. That takes all there are whenever it is ready, so the rows of a
// quick file travel in large batches, and those of a slow pipe do not wait.
type queue struct {
	mu       sync.Mutex
	changed  sync.Cond
	waiting  *batch
	mostRows int
	end      error // io.EOF, or why no more rows will come
}

func newQueue() *queue {
	q := &queue{waiting: new(batch), mostRows: firstBatchRows}
	q.changed.L = &q.mu
	return q
}

// add waits for room, and fails once the queue is abandoned.
func (q *queue) add(r row, json []byte, fraction float64) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.end == nil && (len(q.waiting.rows) >= q.mostRows || len(q.waiting.lines) >= mostBatchBytes) {
		q.changed.Wait()
	}
	if q.end != nil {
		return q.end
	}
	b := q.waiting
	if r.from = len(b.lines); r.fault == nil {
		b.lines = append(append(b.lines, json...), '\n')
	}
	r.to = len(b.lines)
	b.rows, b.fraction = append(b.rows, r), fraction
	q.changed.Broadcast()
	return nil
}

// finish has take give err after the rows that are waiting.
func (q *queue) finish(err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.end == nil {
		q.end = err
	}
	q.changed.Broadcast()
}

// abandon drops the rows that are waiting, and fails both sides with err.
func (q *queue) abandon(err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting, q.end = new(batch), err
	q.changed.Broadcast()
}

// take waits for at least one row. It keeps the memory of the spent batch.
func (q *queue) take(spent *batch) (*batch, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.waiting.rows) == 0 {
		if q.end != nil {
			return nil, q.end
		}
		q.changed.Wait()
	}
	b := q.waiting
	spent.lines, spent.rows = spent.lines[:0], spent.rows[:0]
	q.waiting, q.mostRows = spent, min(q.mostRows+3*len(b.rows), mostBatchRows)
	q.changed.Broadcast()
	return b, nil
}
