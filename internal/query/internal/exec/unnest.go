package exec

import (
	"context"

	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/vector"
)

// An unnester repeats the rows of one goroutine for the elements of their lists.
type unnester struct {
	node  *plan.Unnest
	lists *projection
	to    sink
	// copies is for the text of lists that many rows share, which is copied for each.
	copies *buffers

	// Each row of the next output comes from an input row, and from a position in that row's lists.
	rows, positions []uint32
	places          []uint32
	scratch         []vector.Vector
	out             vector.Batch
}

func (r *Run) unnest(ctx context.Context, n *plan.Unnest, open opener) error {
	width := len(n.Types())
	return r.produce(ctx, n.Input, func() sink {
		u := &unnester{node: n, lists: r.newProjection(n.Lists), copies: r.newBuffers(), to: open(), scratch: make([]vector.Vector, width)}
		return func(in Piece) error { return u.add(ctx, in) }
	})
}

func (u *unnester) add(ctx context.Context, in Piece) error {
	lists, err := u.lists.apply(in.Batch)
	if err != nil {
		return err
	}
	in.Batch = repeatable(in.Batch)
	for row := range in.Rows {
		longest := 0
		if u.node.KeepEmpty {
			longest = 1
		}
		for _, list := range lists.Columns {
			_, length := elementsOf(list, row)
			longest = max(longest, int(length))
		}
		for position := range longest {
			u.rows, u.positions = append(u.rows, uint32(row)), append(u.positions, uint32(position))
			if len(u.rows) < vector.BatchRows {
				continue
			}
			if err := u.flush(ctx, in, lists.Columns); err != nil {
				return err
			}
		}
	}
	return u.flush(ctx, in, lists.Columns)
}

// repeatable turns flat text and lists into dictionaries, so that repeating a row copies only codes.
// A list would otherwise be copied once for each of its own elements.
func repeatable(in *vector.Batch) *vector.Batch {
	out := &vector.Batch{Rows: in.Rows, Columns: make([]*vector.Vector, len(in.Columns))}
	var codes []uint32
	for i, column := range in.Columns {
		if column != nil && column.Dict == nil && column.Type.Class() >= vector.TextClass {
			for len(codes) < in.Rows {
				codes = append(codes, uint32(len(codes)))
			}
			column = &vector.Vector{Type: column.Type, Codes: codes, Dict: column.Clone()}
		}
		out.Columns[i] = column
	}
	return out
}

// elementsOf returns where a row's elements begin, and how many it has. A null list has none.
func elementsOf(lists *vector.Vector, row int) (first, length uint32) {
	if lists.IsNull(row) {
		return 0, 0
	}
	flat, i := lists.At(row)
	return flat.Offsets[i], flat.Offsets[i+1] - flat.Offsets[i]
}

func (u *unnester) flush(ctx context.Context, in Piece, lists []*vector.Vector) error {
	if err := context.Cause(ctx); err != nil || len(u.rows) == 0 {
		return err
	}
	u.copies.restart()
	for _, list := range lists {
		if err := u.copies.addBytes(u.sharedText(list)); err != nil {
			return err
		}
	}
	columns := u.out.Columns[:0]
	for i, column := range in.Columns {
		if column != nil {
			column = column.Take(u.rows, &u.scratch[i])
		}
		columns = append(columns, column)
	}
	for _, list := range lists {
		columns = append(columns, u.elements(list, &u.scratch[len(columns)]))
	}
	if u.node.Ordinality {
		columns = append(columns, u.ordinals(lists, &u.scratch[len(columns)]))
	}
	u.out = vector.Batch{Rows: len(u.rows), Columns: columns}
	u.rows, u.positions = u.rows[:0], u.positions[:0]
	return u.to(Piece{&u.out, in.Order})
}

// sharedText returns the bytes that elements will copy out of a dictionary of lists.
func (u *unnester) sharedText(lists *vector.Vector) (bytes int) {
	if lists.Dict == nil || lists.Type.Elem().Class() != vector.TextClass {
		return 0
	}
	for i, row := range u.rows {
		if first, length := elementsOf(lists, int(row)); u.positions[i] < length {
			bytes += len(lists.Dict.Elems.Bytes(int(first + u.positions[i])))
		}
	}
	return bytes
}

// elements returns each output row's element of a list, or null where the list has ended.
func (u *unnester) elements(lists, out *vector.Vector) *vector.Vector {
	out.Reset(lists.Type.Elem())
	flat, _ := lists.At(0)
	takePlaces := func() {
		if len(u.places) > 0 {
			out.AppendRows(flat.Elems, u.places)
			u.places = u.places[:0]
		}
	}
	for i, row := range u.rows {
		if first, length := elementsOf(lists, int(row)); u.positions[i] < length {
			u.places = append(u.places, first+u.positions[i])
			continue
		}
		takePlaces()
		out.AppendNull()
	}
	takePlaces()
	return out
}

// ordinals numbers the elements from 1. A row that was kept without any gets null.
func (u *unnester) ordinals(lists []*vector.Vector, out *vector.Vector) *vector.Vector {
	out.Reset(vector.Int)
	for i, position := range u.positions {
		empty := u.node.KeepEmpty && position == 0
		for l := 0; empty && l < len(lists); l++ {
			_, length := elementsOf(lists[l], int(u.rows[i]))
			empty = length == 0
		}
		if empty {
			out.AppendNull()
		} else {
			out.AppendInt(int64(position) + 1)
		}
	}
	return out
}
