package order

import (
	"github.com/zeebo/xxh3"

	"github.com/gamay-db/gamay/internal/vector"
)

const mixer = 0x9E3779B97F4A7C15

// A Router decides the bucket of each row. It serves one goroutine.
type Router struct {
	hashed []int
	ranges *Ranges

	ranker Ranker
	routes []uint64
	rows   []uint32
}

// ByHash returns a router that sends rows to the same bucket if they are equal in some scalar columns.
func ByHash(columns []int) *Router { return &Router{hashed: columns} }

// route returns the rows of b bucket after bucket, lent until the next call, and where each bucket begins.
func (r *Router) route(b *vector.Batch) (rows, starts []uint32) {
	var routes []uint64
	if r.ranges != nil {
		routes = r.ranges.find(b, &r.ranker)
	} else {
		routes = r.hash(b)
	}
	var next [buckets]uint32
	for _, bucket := range routes {
		next[bucket%buckets]++
	}
	toStarts(next[:])
	starts = append(append(make([]uint32, 0, buckets+1), next[:]...), uint32(b.Rows))
	r.rows = vector.Resize(r.rows, b.Rows)
	rows = r.rows
	for row, bucket := range routes {
		rows[next[bucket%buckets]] = uint32(row)
		next[bucket%buckets]++
	}
	return rows, starts
}

func (r *Router) hash(b *vector.Batch) []uint64 {
	r.routes = vector.Resize(r.routes, b.Rows)
	hashes := r.routes
	clear(hashes)
	mix := func(hash, x uint64) uint64 { return (hash + x ^ x>>32) * mixer }
	for _, column := range r.hashed {
		switch v := b.Columns[column]; {
		case v.Type.Class() == vector.TextClass:
			for row := range hashes {
				var x uint64
				if len(v.Nulls) == 0 || !v.Nulls[row] {
					x = xxh3.Hash(v.Data[v.Offsets[row]:v.Offsets[row+1]])
				}
				hashes[row] = mix(hashes[row], x)
			}
		case v.Type.Class() == vector.IntClass && len(v.Nulls) == 0:
			for row, x := range v.Ints[:len(hashes)] {
				hashes[row] = mix(hashes[row], uint64(x)^signBit) // as its rank
			}
		default:
			for row, rank := range r.ranker.Ranks(b, Key{Column: column}) {
				hashes[row] = mix(hashes[row], rank)
			}
		}
	}
	for row := range hashes {
		hashes[row] >>= 64 - bucketBits
	}
	return hashes
}
