package vector

// BatchRows is the number of rows that queries work on at a time: enough to hide the cost of choosing a kernel,
// few enough that an expression's inputs and results stay in the processor's cache.
const BatchRows = 2048

// A Batch is a set of rows held as columns of equal length. It can have rows and no columns.
type Batch struct {
	Rows    int
	Columns []*Vector
}

// NewBatch returns an empty batch with flat columns of the given types.
func NewBatch(types []Type) *Batch {
	b := &Batch{Columns: make([]*Vector, len(types))}
	for i, t := range types {
		b.Columns[i] = New(t)
	}
	return b
}

// Reset empties a batch that owns its columns, and keeps their memory. A column may be nil.
func (b *Batch) Reset() {
	b.Rows = 0
	for _, column := range b.Columns {
		if column != nil {
			column.Reset(column.Type)
		}
	}
}

// AppendRows copies the given rows of src to the end of b.
func (b *Batch) AppendRows(src *Batch, rows []uint32) {
	for i, column := range b.Columns {
		column.AppendRows(src.Columns[i], rows)
	}
	b.Rows += len(rows)
}

// AppendAll copies all of src to the end of b.
func (b *Batch) AppendAll(src *Batch) {
	for i, column := range b.Columns {
		column.AppendAll(src.Columns[i])
	}
	b.Rows += src.Rows
}

// Slice returns rows from:to as a read-only view.
func (b *Batch) Slice(from, to int) *Batch {
	s := &Batch{Rows: to - from, Columns: make([]*Vector, len(b.Columns))}
	for i, column := range b.Columns {
		s.Columns[i] = column.Slice(from, to)
	}
	return s
}

// Size returns the bytes that a copy of b's rows occupies.
func (b *Batch) Size() int {
	size := 0
	for _, column := range b.Columns {
		size += column.FlatSize()
	}
	return size
}
