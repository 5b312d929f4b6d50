package exec

import (
	"runtime"
	"time"

	"github.com/gamay-db/gamay/internal/query/internal/plan"
)

// A Profile says what each node did. A nil one costs nothing.
type Profile map[plan.Node]Work

// Work is the rows that a node produced, and the time that it and its inputs took.
type Work struct {
	Rows    int64
	Elapsed time.Duration
}

func (p Profile) add(n plan.Node, rows int64, elapsed time.Duration) {
	p[n] = Work{Rows: p[n].Rows + rows, Elapsed: p[n].Elapsed + elapsed}
}

// collected measures a node that returns all its rows at once.
func (p Profile) collected(n plan.Node, compute func() ([]Piece, error)) ([]Piece, error) {
	if p == nil {
		return compute()
	}
	start, rows := time.Now(), 0
	pieces, err := compute()
	for _, piece := range pieces {
		rows += piece.Rows
	}
	p.add(n, int64(rows), time.Since(start))
	return pieces, err
}

// pushed measures a node that pushes its rows into the returned opener's sinks, until done is called.
// What the sinks take is the readers' time. They run side by side, so it counts for one core's share.
func (p Profile) pushed(n plan.Node, open opener) (measured opener, done func()) {
	if p == nil {
		return open, func() {}
	}
	start := time.Now()
	var readers []*Work
	measured = func() sink {
		to, reader := open(), &Work{}
		readers = append(readers, reader)
		return func(in Piece) error {
			start := time.Now()
			reader.Rows += int64(in.Rows)
			err := to(in)
			reader.Elapsed += time.Since(start)
			return err
		}
	}
	return measured, func() {
		rows, elapsed := int64(0), time.Since(start)
		for _, reader := range readers {
			rows += reader.Rows
			elapsed -= reader.Elapsed / time.Duration(min(len(readers), runtime.GOMAXPROCS(0)))
		}
		p.add(n, rows, max(0, elapsed))
	}
}
