package join

import (
	"context"
	"math/bits"

	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/query/internal/scan"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"

	stored "github.com/gamay-db/gamay/internal/column"
)

const (
	// A sieve that takes a pass over the keys is made only for a scan of rowsPerKey times as many rows, or of any
	// size if the keys are few.
	rowsPerKey = 4
	fewKeys    = 1024
	// bloomBits for each key, of which it sets three in one word, let about one stranger in a hundred through.
	bloomBits = 16
)

// WorthSieving returns the rows of a scan for which so many keys are described.
func WorthSieving(keys int64) int64 { return keys * rowsPerKey }

// Sieves calls use for each column of the probe side of whose values only some can match. Calling describe gives them,
// for scans of so many rows, or nil if that would cost more than it can save. The table must be one that CanMatch.
func (t *Table) Sieves(ctx context.Context, use func(column int, describe func(scanned int64) (*scan.Sieve, error)) error) (err error) {
	if !t.NeedsMatch() {
		return nil
	}
	for key := range t.node.Keys {
		if ref, ok := t.exprs[probeSide][key].(*expr.Ref); ok && err == nil && !t.nullsEqual(key) {
			err = use(ref.Index, func(scanned int64) (*scan.Sieve, error) { return t.keySieve(ctx, key, scanned) })
		}
	}
	for i, reach := range t.reach {
		if ref, ok := t.bounds[i].exprs[probeSide].(*expr.Ref); ok && err == nil && reach != nil {
			err = use(ref.Index, func(int64) (*scan.Sieve, error) { return &scan.Sieve{Range: reach}, nil })
		}
	}
	return err
}

// measureReach finds how far each bound on numbers lets the probe side's operand go, as in t >= (SELECT max(t) ...).
func (t *Table) measureReach(pieces []piece) {
	t.reach = make([]*plan.Range, len(t.bounds))
	for i, b := range t.bounds {
		typ := b.exprs[buildSide].Type()
		open, known := vector.NullValue(typ), typ.Class() < vector.TextClass
		reach := &plan.Range{Least: open, Most: open, Exact: true}
		for _, p := range pieces {
			if known = known && p.bounds != nil; !known {
				break
			}
			switch stats := stored.StatsOf(p.bounds[i]); {
			case !stats.Bounded:
				known = stats.Nulls == p.rows
			case b.atLeast && (reach.Most.Null || stats.Max.Compare(reach.Most) > 0):
				reach.Most = stats.Max
			case !b.atLeast && (reach.Least.Null || stats.Min.Compare(reach.Least) < 0):
				reach.Least = stats.Min
			}
		}
		if known {
			t.reach[i] = reach
		}
	}
}

func (t *Table) keySieve(ctx context.Context, key int, scanned int64) (*scan.Sieve, error) {
	values := t.operands[key]
	s := &scan.Sieve{Join: t.node, Values: values}
	if dense, ok := t.index.table.(*denseTable); ok && values.Type.Class() == vector.IntClass {
		dense.describe(s, dense.before == nil)
		return s, nil
	}
	if t.rows > fewKeys && int64(t.rows)*rowsPerKey > scanned {
		return nil, nil
	}
	if values.Type.Class() == vector.IntClass {
		b, err := t.newBitmap(values.Ints, t.nullRows(key, key+1), t.rows)
		if b != nil {
			b.describe(s, false)
		}
		if b != nil || err != nil {
			return s, err
		}
	}
	if err := t.hold(8 * bloomWords(t.rows)); err != nil {
		return nil, err
	}
	return SieveOf(ctx, t.node, values)
}

func bloomWords(keys int) int { return 1 << bits.Len(uint(keys*bloomBits/64)) }

// SieveOf returns the sieve that suits any keys, given as a flat vector: their range and a Bloom filter.
func SieveOf(ctx context.Context, of *plan.Join, values *vector.Vector) (*scan.Sieve, error) {
	filter := make(bloom, bloomWords(values.Len()))
	s := &scan.Sieve{Join: of, Values: values, Select: filter.selectRows}
	if stats := stored.StatsOf(values); stats.Bounded {
		s.Range = &plan.Range{Least: stats.Min, Most: stats.Max}
	}
	for row := range values.Len() {
		if row%taskRows == 0 && ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		word, mask := filter.place(hashOne(values, row))
		*word |= mask
	}
	return s, nil
}

func (b *bitmap) describe(s *scan.Sieve, gapless bool) {
	least, most := vector.Value{Type: s.Values.Type, Int: b.least}, vector.Value{Type: s.Values.Type, Int: b.least + int64(b.span-1)}
	if s.Range = (&plan.Range{Least: least, Most: most, Exact: gapless}); !gapless {
		s.Bits = b.words
	}
}

// A bloom is a Bloom filter whose bits for one value lie in one word. Its length is a power of two.
type bloom []uint64

func (b bloom) place(hash uint64) (word *uint64, mask uint64) {
	return &b[hash&uint64(len(b)-1)], 1<<(hash>>58) | 1<<(hash>>52&63) | 1<<(hash>>46&63)
}

// selectRows returns the rows of v that may have one of the filter's values, in dst's memory.
func (b bloom) selectRows(v *vector.Vector, dst []uint32) []uint32 {
	dst, count, plain := vector.Resize(dst, v.Len()), 0, isPlainInts(v)
	for row := range dst {
		var hash uint64
		if plain {
			hash = hashInt(v.Ints[row])
		} else {
			hash = hashOne(v.At(row))
		}
		word, mask := b.place(hash)
		dst[count] = uint32(row)
		count += int(bit(*word&mask == mask))
	}
	return dst[:count]
}
