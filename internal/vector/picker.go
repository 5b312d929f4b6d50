package vector

// A Picker takes rows out of batches of the same columns, reusing its buffers. The zero value is ready.
type Picker struct {
	out     Batch
	scratch []Vector
}

// Take returns the listed rows, which may repeat and be in any order, lent until the next call.
// Dictionary-coded columns stay so, and nil ones nil.
func (p *Picker) Take(in *Batch, rows []uint32) *Batch {
	if p.scratch == nil {
		p.scratch, p.out.Columns = make([]Vector, len(in.Columns)), make([]*Vector, len(in.Columns))
	}
	p.out.Rows = len(rows)
	for i, column := range in.Columns {
		if p.out.Columns[i] = nil; column != nil {
			p.out.Columns[i] = column.Take(rows, &p.scratch[i])
		}
	}
	return &p.out
}

// Keep is Take for rows that are listed once each, in rising order. If that is all of them, it returns in itself.
func (p *Picker) Keep(in *Batch, rows []uint32) *Batch {
	if len(rows) == in.Rows {
		return in
	}
	return p.Take(in, rows)
}
