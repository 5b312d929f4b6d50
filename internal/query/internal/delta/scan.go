package delta

import (
	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/segment"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vector"
)

// A scan turns the deltas of one table into changes.
type scan struct {
	input   int // a place in the query's Inputs
	columns []*schema.Column
	to      sink

	readers []column.Reader
	picks   []uint32
	weights []int64
}

func (s *scan) apply(c *Circuit, d *table.Delta) error {
	if c.amplifies && len(d.Added) > 0 && len(d.Removed) > 0 {
		return s.sendChanged(c, d)
	}
	if err := s.send(c, d.Added, 1, s.to); err != nil {
		return err
	}
	return s.send(c, d.Removed, -1, s.to)
}

// send copies rows into full batches, since the rows that updates replace lie a few to a block. The copy also keeps
// operators from remembering the dictionary of a file that a merge may unmap.
func (s *scan) send(c *Circuit, all []table.Rows, weight int64, to sink) error {
	if len(all) == 0 {
		return nil
	}
	defer forget(s.readers)
	types := make([]vector.Type, len(s.columns))
	for i, column := range s.columns {
		types[i] = column.Type
	}
	batch := vector.NewBatch(types)
	for _, rows := range all {
		for set := rows.Set.ManyIterator(); ; {
			s.picks = vector.Resize(s.picks, vector.BatchRows-batch.Rows)
			if s.picks = s.picks[:set.NextMany(s.picks)]; len(s.picks) == 0 {
				break
			}
			if err := appendStored(batch, rows.Block, s.columns, s.readers, s.picks); err != nil {
				return err
			}
			if batch.Rows == vector.BatchRows {
				if err := s.flush(c, batch, weight, to); err != nil {
					return err
				}
			}
		}
	}
	return s.flush(c, batch, weight, to)
}

func (s *scan) flush(c *Circuit, batch *vector.Batch, weight int64, to sink) error {
	if batch.Rows == 0 {
		return nil
	}
	s.weights = vector.Resize(s.weights, batch.Rows)
	for i := range s.weights {
		s.weights[i] = weight
	}
	if err := to(changes{batch, s.weights}); err != nil {
		return err
	}
	c.read += int64(batch.Rows)
	batch.Reset()
	return c.pace()
}

// appendStored copies rows of a block, given in rising order, to the end of a batch.
func appendStored(dst *vector.Batch, block *segment.Block, columns []*schema.Column, readers []column.Reader, picks []uint32) error {
	rows := column.Pick(picks)
	if first, last := int(picks[0]), int(picks[len(picks)-1]); last-first+1 == len(picks) {
		rows = column.Run(first, last+1)
	}
	for i, c := range columns {
		chunk, err := block.Column(c)
		if err != nil {
			return err
		}
		values, err := readers[i].Read(chunk, rows)
		if err != nil {
			return err
		}
		dst.Columns[i].AppendAll(values)
	}
	dst.Rows += len(picks)
	return nil
}

func forget(readers []column.Reader) {
	for i := range readers {
		readers[i].Forget()
	}
}
