package scan

import (
	"context"

	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// Counts say how much a scanner read.
type Counts struct {
	Rows             int64 // that passed the predicates
	ValuesInFilter   int64
	ValuesPostFilter int64
}

// A Scanner reads blocks for one goroutine, reusing its buffers.
type Scanner struct {
	Counts
	// Meter, if set, is told of the memory of large values, be they read or computed.
	Meter expr.Meter
	*workspace

	plan        *plan.Scan
	cutoff      *Cutoff
	fetched     []int // the columns that go out
	predicates  []*predicate
	joinFilters []joinFilter
	indexes     indexUse
	json        jsonUse

	block   Block
	chunks  []*column.Chunk // of the block, each opened when it is first needed
	batch   vector.Batch
	faults  []fault // the first of each row
	counted int     // the bytes of the readers that Meter has been told of
}

// NewScanner returns a scanner that shares a cutoff with the others of its scan.
func NewScanner(p *plan.Scan, cutoff *Cutoff, filters ...JoinFilter) *Scanner {
	columns := len(p.Columns)
	s := &Scanner{
		plan: p, cutoff: cutoff, predicates: newPredicates(p), workspace: newWorkspace(columns),
		chunks: make([]*column.Chunk, columns),
		batch:  vector.Batch{Columns: make([]*vector.Vector, columns)},
	}
	for _, f := range filters {
		s.joinFilters = append(s.joinFilters, joinFilter{JoinFilter: f})
	}
	for at := range p.Columns {
		if p.Unread == nil || !p.Unread[at] {
			s.fetched = append(s.fetched, at)
		}
	}
	s.prepareProbes(filters)
	s.prepareExtractors()
	return s
}

// Scan lends emit the block's rows that pass, in batches that are never empty. They are in order unless there is a Top.
func (s *Scanner) Scan(ctx context.Context, b Block, emit func(*vector.Batch) error) error {
	s.block = b
	clear(s.chunks)
	s.startMask()
	if err := s.narrow(ctx); err != nil {
		return err
	}
	if s.plan.Top != nil && s.cutoff != nil {
		return s.fetchBestFirst(ctx, emit)
	}
	return s.fetch(ctx, emit)
}

// fetch lends emit the rows of the mask.
func (s *Scanner) fetch(ctx context.Context, emit func(*vector.Batch) error) error {
	clear(s.batch.Columns)
	if len(s.fetched) == 0 { // only their number matters, so move them together
		s.mask = column.NewMask(s.mask, s.mask.Count())
	}
	for first, span := range s.mask.Spans() {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		rows := span.Rows(&s.picks, first)
		count := rows.Len()
		if err := s.read(s.fetched, rows); err != nil {
			return err
		}
		s.Rows += int64(count)
		s.ValuesPostFilter += int64(count * len(s.fetched))
		if err := emit(&s.batch); err != nil {
			return err
		}
	}
	return nil
}

// startMask sets the mask to the rows that count.
func (s *Scanner) startMask() {
	s.mask = column.NewMask(s.mask, s.block.view.Rows())
	switch {
	case s.block.only != nil:
		clear(s.mask)
		for _, row := range s.block.only {
			s.mask.Add(row)
		}
	case s.block.hidden != nil:
		s.spare = vector.Resize(s.spare, column.MaxRows/64) // roaring writes whole containers
		clear(s.spare)
		s.block.hidden.WriteDenseTo(s.spare)
		s.mask.Remove(s.spare)
	}
}

func (s *Scanner) chunk(at int) (chunk *column.Chunk, err error) {
	switch wanted := s.plan.Columns[at]; {
	case s.chunks[at] != nil:
	case s.plan.Extracted[wanted] != nil:
		s.chunks[at], err = s.json.extractors[at].chunk()
	case wanted == plan.SegmentName:
		s.chunks[at] = column.Constant(vector.Value{Type: vector.String, Text: s.block.segment.Name}, s.block.view.Rows())
	default:
		s.chunks[at], err = s.block.view.Column(wanted)
	}
	return s.chunks[at], err
}

// read fills the batch with rows of the given columns.
func (s *Scanner) read(columns []int, rows column.Rows) error {
	s.batch.Rows = rows.Len()
	held := -freeReaderBytes
	for _, at := range columns {
		chunk, err := s.chunk(at)
		if err != nil {
			return err
		}
		if s.batch.Columns[at], err = s.readers[at].Read(chunk, rows); err != nil {
			return err
		}
		held += s.readers[at].Size()
	}
	if growth := held - s.counted; growth > 0 && s.Meter != nil {
		s.counted = held
		return s.Meter.Add(growth)
	}
	return nil
}

// freeReaderBytes is what a scanner's readers may hold uncounted. They may have it from an earlier query.
const freeReaderBytes = 2 << 20
