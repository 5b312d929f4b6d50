package join

import (
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/memory"
	"github.com/gamay-db/gamay/internal/vector"
)

// vectorBytes is about what a vector takes besides its rows.
const vectorBytes = 256

// A piece is a copy of one batch of the build side.
type piece struct {
	order, rows int
	columns     []*vector.Vector // nil where nothing reads one
	operands    []*vector.Vector
	bounds      []*vector.Vector // nil if one failed
}

// A Builder keeps the build rows of one goroutine.
type Builder struct {
	join             *Join
	operands, bounds operands
	pieces           []piece
	charge           memory.Charge
	dicts            map[*vector.Vector]bool // those that are charged
}

// NewBuilder returns an empty builder.
func (j *Join) NewBuilder() *Builder {
	return &Builder{
		join: j, operands: j.newOperands(j.exprs[buildSide]), bounds: j.newOperands(j.boundExprs(buildSide)),
		charge: j.account.Charge(purpose), dicts: map[*vector.Vector]bool{},
	}
}

// Add copies a batch. Order places it among those of all builders, so that answers do not depend on which core took it.
func (b *Builder) Add(in *vector.Batch, order int) error {
	operands, err := b.operands.of(in)
	if err != nil {
		return err
	}
	p := piece{order: order, rows: in.Rows, columns: make([]*vector.Vector, len(in.Columns))}
	for i, stored := range b.join.stored {
		if stored {
			if p.columns[i], err = b.keep(in.Columns[i]); err != nil {
				return err
			}
		}
	}
	if p.operands, err = b.keepOperands(operands, in, p); err != nil {
		return err
	}
	if bounds, failure := b.bounds.of(in); failure == nil {
		if p.bounds, err = b.keepOperands(bounds, in, p); err != nil {
			return err
		}
	}
	b.pieces = append(b.pieces, p)
	return b.charge.Add(vectorBytes + 8*len(p.columns))
}

// keepOperands shares the piece's copy of an operand that is one of its columns.
func (b *Builder) keepOperands(operands []*vector.Vector, in *vector.Batch, p piece) (kept []*vector.Vector, err error) {
	kept = make([]*vector.Vector, len(operands))
	for i, operand := range operands {
		if at := slices.Index(in.Columns, operand); at >= 0 && p.columns[at] != nil {
			kept[i] = p.columns[at]
		} else if kept[i], err = b.keep(operand); err != nil {
			return nil, err
		}
	}
	return kept, nil
}

// keep copies a column. Text with a small dictionary stays coded.
func (b *Builder) keep(v *vector.Vector) (*vector.Vector, error) {
	if v.Dict == nil || v.Type.Class() != vector.TextClass || v.Dict.Len() > v.Len() {
		if err := b.charge.Add(vectorBytes + v.FlatSize()); err != nil {
			return nil, err
		}
		return v.Clone(), nil
	}
	size := vectorBytes + v.Size()
	if !b.dicts[v.Dict] {
		b.dicts[v.Dict], size = true, size+v.Dict.Size()
	}
	return &vector.Vector{Type: v.Type, Codes: slices.Clone(v.Codes), Dict: v.Dict}, b.charge.Add(size)
}
