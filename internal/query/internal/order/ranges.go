package order

import (
	"bytes"
	"math"
	"slices"

	"github.com/gamay-db/gamay/internal/vector"
)

const (
	samplesPerBucket = 8
	// mostPrefix bounds the bytes that a sample keeps of each text.
	mostPrefix = 256
)

// Ranges divide the values of a key among the buckets, in order and about evenly. Equal values share a bucket.
type Ranges struct {
	key Key
	// prefix is what all sampled texts begin with. Ranks are taken after it, where they tell texts apart.
	prefix []byte
	// splits is a binary search tree of ranks, in which node i has the children 2i and 2i+1.
	splits [buckets]uint64
}

// SampleRanges returns ranges that suit the rows of some runs.
func SampleRanges(runs []*Run, key Key) *Ranges {
	r, sample := &Ranges{key: key}, sampleColumn(runs, key.Column)
	if sample.Type.Class() == vector.TextClass {
		r.prefix = commonPrefix(sample)
	}
	ranks := new(Ranker).ranksAfter(sample, key, len(r.prefix))
	slices.Sort(ranks)
	var plant func(node, from, to int)
	plant = func(node, from, to int) {
		if middle := (from + to) / 2; node < buckets {
			r.splits[node] = ranks[middle*len(ranks)/buckets]
			plant(2*node, from, middle)
			plant(2*node+1, middle, to)
		}
	}
	plant(1, 0, buckets)
	return r
}

func sampleColumn(runs []*Run, column int) *vector.Vector {
	total := 0
	for _, run := range runs {
		total += run.rows
	}
	sample := vector.New(runs[0].columns[column].Type)
	step, row := total/(buckets*samplesPerBucket)|1, 0
	for _, run := range runs {
		for c := &run.columns[column]; row < run.rows; row += step {
			switch {
			case c.IsNull(row) || c.Type.IsList():
				sample.AppendNull()
			case c.excess != nil:
				sample.AppendInt(c.least + int64(c.excess[row]))
			case c.Type.Class() == vector.TextClass:
				text := c.Bytes(row)
				sample.AppendBytes(text[:min(len(text), mostPrefix)])
			default:
				sample.AppendRow(&c.Vector, row)
			}
		}
		row -= run.rows
	}
	return sample
}

func commonPrefix(texts *vector.Vector) (prefix []byte) {
	first := true
	for row := range texts.Len() {
		if texts.IsNull(row) {
			continue
		}
		text := texts.Bytes(row)
		if first {
			prefix, first = text, false
		}
		for !bytes.HasPrefix(text, prefix) {
			prefix = prefix[:len(prefix)-1]
		}
	}
	return prefix
}

// Router returns a router for one goroutine.
func (r *Ranges) Router() *Router { return &Router{ranges: r} }

// find returns each row's bucket.
func (r *Ranges) find(b *vector.Batch, ranker *Ranker) []uint64 {
	v := b.Columns[r.key.Column]
	ranks := ranker.ranksAfter(v, r.key, len(r.prefix))
	for row := 0; len(r.prefix) > 0 && row < len(ranks); row++ {
		if text := v.Bytes(row); !v.IsNull(row) && !bytes.HasPrefix(text, r.prefix) {
			if ranks[row] = 0; (bytes.Compare(text, r.prefix) > 0) != r.key.Desc {
				ranks[row] = math.MaxUint64
			}
		}
	}
	// A level at a time, so that the searches of many rows overlap.
	var nodes [256]uint16
	for some := range slices.Chunk(ranks, len(nodes)) {
		nodes := nodes[:len(some)]
		for i := range nodes {
			nodes[i] = 1
		}
		for range bucketBits {
			for i, rank := range some {
				node := nodes[i]
				var right uint16
				if rank > r.splits[node%buckets] {
					right = 1
				}
				nodes[i] = 2*node + right
			}
		}
		for i, node := range nodes {
			some[i] = uint64(node - buckets)
		}
	}
	return ranks
}
