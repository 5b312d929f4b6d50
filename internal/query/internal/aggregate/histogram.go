package aggregate

import (
	"context"
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/gamay-db/gamay/internal/vector"
)

var _ = register(Function{
	Name: "histogram", Family: Percentiles, Params: oneNumber, Elements: true, resolve: resolveHistogram,
	Constants: []Constant{{"edges", vector.Null, false}, {"upper", vector.Double, true}, {"bins", vector.Long, true}},
	Doc: "How many values fall between each two of an array of rising edges, as a DOUBLE array; or in equal bins from a lower edge to upper. " +
		"A bin holds its lower edge, and the last also its upper. There are at most 10,000.",
	Example: Example{"histogram(amount, 0, 40, 2)", "[2.0,2.0]"},
})

const mostBins = 10_000

var errHistogram = errors.New("write histogram(x, lower, upper, bins) or histogram(x, ARRAY[edges]), with rising edges and 1 to 10,000 bins")

func resolveHistogram(s Spec) (Call, error) {
	edges := histogramEdges(s.Constants)
	if len(edges) < 2 || len(edges) > mostBins+1 {
		return Call{}, errHistogram
	}
	for i, edge := range edges[1:] {
		if rises := edge > edges[i]; !rises {
			return Call{}, errHistogram
		}
	}
	t := vector.ListOf(vector.Double)
	return Call{Result: t, StateTypes: []vector.Type{t}, New: func() Accumulator { return &histogram{edges: edges, bins: len(edges) - 1} }}, nil
}

func histogramEdges(constants []vector.Value) (edges []float64) {
	// Edges come in any type, since Pinot's users write '-Infinity' among the numbers.
	read := func(x vector.Value) float64 {
		if edge, err := strconv.ParseFloat(x.String(), 64); err == nil {
			return edge
		}
		return math.NaN()
	}
	switch len(constants) {
	case 1:
		for _, edge := range constants[0].Elems {
			edges = append(edges, read(edge))
		}
	case 3:
		lower, upper, bins := read(constants[0]), constants[1].Float, constants[2].Int
		for i := range min(bins, mostBins+1) {
			edges = append(edges, lower+(upper-lower)*float64(i)/float64(bins))
		}
		edges = append(edges, upper)
	}
	return edges
}

// A histogram makes the bins of new groups one step late. A batch of new groups can need 160 MB, which Size has then
// reported, so that the query can be refused first.
type histogram struct {
	edges   []float64
	bins    int
	counts  []float64 // each group's bins
	cells   int       // the length that counts is to have
	updated int       // cells, as of the last Update
	waiting []int     // the cells beyond counts that the last Update has yet to add 1 to
	scratch vector.Vector
}

func (h *histogram) Grow(groups int) { h.cells = max(h.cells, groups*h.bins) }

func (h *histogram) makeCells(cells int) {
	h.counts = grow(h.counts, cells)
	for _, cell := range h.waiting {
		h.counts[cell]++
	}
	h.waiting = h.waiting[:0]
}

func (h *histogram) Update(rows Rows, args []*vector.Vector) {
	h.makeCells(h.updated)
	h.updated = h.cells
	for i, x := range args[0].Flat(&h.scratch).Floats {
		if x >= h.edges[0] && x <= h.edges[h.bins] {
			bin, onEdge := slices.BinarySearch(h.edges[:h.bins], x)
			if !onEdge {
				bin--
			}
			if cell := int(rows.group(i))*h.bins + bin; cell < len(h.counts) {
				h.counts[cell]++
			} else {
				h.waiting = append(h.waiting, cell)
			}
		}
	}
}

func (h *histogram) Merge(rows Rows, state []*vector.Vector) {
	h.makeCells(h.cells)
	for i := range rows.Count {
		counts := h.counts[int(rows.group(i))*h.bins:]
		for bin, count := range state[0].Elems.Floats[state[0].Offsets[i]:][:h.bins] {
			counts[bin] += count
		}
	}
}

func (h *histogram) State() ([]*vector.Vector, error) { return resultAsState(h) }

func (h *histogram) Finish(context.Context) (*vector.Vector, error) {
	h.makeCells(h.cells)
	out := vector.New(vector.ListOf(vector.Double))
	for end := h.bins; end <= len(h.counts); end += h.bins {
		out.Elems.Floats = h.counts[:end]
		out.EndList()
	}
	return out, nil
}

func (h *histogram) Size() int { return 8 * (max(cap(h.counts), h.cells) + cap(h.waiting)) }
