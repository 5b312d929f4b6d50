package aggregate

import "github.com/gamay-db/gamay/internal/vector"

// overElements returns a call that gives inner every element of its one argument, a list.
func overElements(inner Call) Call {
	call := inner
	call.ArgTypes, call.Copies, call.OfDistinct = []vector.Type{vector.ListOf(inner.ArgTypes[0])}, true, nil
	call.New = func() Accumulator { return &elements{Accumulator: inner.New()} }
	return call
}

type elements struct {
	Accumulator
	lists   spreader
	scratch vector.Vector
}

func (e *elements) Update(rows Rows, args []*vector.Vector) {
	e.lists.spread(rows, []*vector.Vector{args[0].Flat(&e.scratch)}, e.Accumulator.Update)
}

// A spreader turns rows of lists into rows of their elements.
type spreader struct {
	owners []uint32
	elems  []*vector.Vector
}

// spread calls step for a batch of elements at a time. The columns are flat, and a row's lists are equally long.
func (s *spreader) spread(rows Rows, columns []*vector.Vector, step func(Rows, []*vector.Vector)) {
	for start := 0; start < rows.Count; {
		// What lies under a null list is unspecified, so runs of rows end there.
		end := start
		for end < rows.Count && !columns[0].IsNull(end) {
			end++
		}
		s.spreadRun(rows, start, end, columns, step)
		start = end + 1
	}
}

func (s *spreader) spreadRun(rows Rows, start, end int, columns []*vector.Vector, step func(Rows, []*vector.Vector)) {
	offsets, row := columns[0].Offsets, start
	base, total := int(offsets[start]), int(offsets[end]-offsets[start])
	for done := 0; done < total; done += vector.BatchRows {
		batch := Rows{Count: min(vector.BatchRows, total-done)}
		if rows.Groups != nil {
			s.owners = vector.Resize(s.owners, batch.Count)
			for i := range s.owners {
				for int(offsets[row+1]) <= base+done+i {
					row++
				}
				s.owners[i] = rows.Groups[row]
			}
			batch.Groups = s.owners
		}
		s.elems = s.elems[:0]
		for _, lists := range columns {
			from := int(lists.Offsets[start]) + done
			s.elems = append(s.elems, lists.Elems.Slice(from, from+batch.Count))
		}
		step(batch, s.elems)
	}
}
