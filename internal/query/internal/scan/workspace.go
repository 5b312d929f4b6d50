package scan

import (
	"sync"

	"github.com/gamay-db/gamay/internal/column"
)

// A workspace is the buffers of a scanner, which go from query to query.
type workspace struct {
	readers  []column.Reader // one for each column, at least
	searcher column.Reader

	mask, spare, later, faulted column.Mask
	picks, selected             []uint32
	accepted                    []bool // for each entry of a dictionary
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

func newWorkspace(columns int) *workspace {
	w := workspaces.Get().(*workspace)
	if len(w.readers) < columns {
		w.readers = append(w.readers, make([]column.Reader, columns-len(w.readers))...)
	}
	return w
}

// Close hands the scanner's buffers on. The batches that it lent are then void.
func (s *Scanner) Close() {
	const mostKept = 1 << 20 // bytes of one reader
	release := func(r *column.Reader) {
		if r.Forget(); r.Size() > mostKept {
			*r = column.Reader{}
		}
	}
	release(&s.searcher)
	for at := range s.plan.Columns {
		release(&s.readers[at])
	}
	workspaces.Put(s.workspace)
	s.workspace = nil
}
