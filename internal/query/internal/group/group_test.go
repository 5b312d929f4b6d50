package group

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/vector/vectortest"
)

func rowTexts(columns []*vector.Vector) []string {
	rows := make([]string, columns[0].Len())
	for _, column := range columns {
		for i, text := range vectortest.Texts(column) {
			rows[i] += text + "|"
		}
	}
	return rows
}

func TestNumbersAgreeWithAMap(t *testing.T) {
	for seed := range uint64(150) {
		r := rand.New(rand.NewPCG(seed, 3))
		types := make([]vector.Type, 1+r.IntN(3))
		for i := range types {
			types[i] = vectortest.Pick(r, vectortest.Types...)
		}
		table, numbers, parts := NewTable(types), map[string]uint32{}, map[string]int{}
		for range 6 {
			keys, rows := make([]*vector.Vector, len(types)), r.IntN(500)
			for i, typ := range types {
				if keys[i] = vectortest.Random(r, typ, rows); r.IntN(3) == 0 {
					keys[i] = vectortest.Coded(r, keys[i])
				}
			}
			texts := rowTexts(keys)
			for row, id := range table.Number(keys) {
				if known, ok := numbers[texts[row]]; ok && known != id {
					t.Fatalf("seed %d: %s has numbers %d and %d", seed, texts[row], known, id)
				}
				numbers[texts[row]] = id
			}
			for part, members := range Partition(keys) {
				for _, row := range members {
					if known, ok := parts[texts[row]]; ok && known != part {
						t.Fatalf("seed %d: %s is in parts %d and %d", seed, texts[row], known, part)
					}
					parts[texts[row]] = part
				}
			}
		}
		if table.Len() != len(numbers) || len(parts) != len(numbers) {
			t.Fatalf("seed %d: %d groups and %d partitioned, want %d", seed, table.Len(), len(parts), len(numbers))
		}
		for id, text := range rowTexts(table.Keys()) {
			if known, ok := numbers[text]; !ok || known != uint32(id) {
				t.Fatalf("seed %d: group %d has the key %s of group %d", seed, id, text, known)
			}
		}
	}
}

func TestIntegersChangeBetweenArrayAndHashTable(t *testing.T) {
	var table intTable
	var forms []bool
	spread := make([]int64, 40_000)
	for i := range spread {
		spread[i] = int64(i * 7919 % 100_003)
	}
	numbers := map[int64]uint32{}
	for _, keys := range [][]int64{{5, 6}, spread[:100], spread, {math.MinInt64, math.MaxInt64}, spread} {
		ids := make([]uint32, len(keys))
		table.number(keys, ids)
		for i, key := range keys {
			if _, ok := numbers[key]; !ok {
				numbers[key] = uint32(len(numbers))
			}
			if ids[i] != numbers[key] {
				t.Fatalf("key %d has number %d, want %d", key, ids[i], numbers[key])
			}
		}
		forms = append(forms, table.slots == nil)
	}
	if got := fmt.Sprint(forms); got != "[true false true false false]" {
		t.Errorf("an array was in use: %s", got)
	}
}

func TestZerosAreOneKeyAndSoAreNaNs(t *testing.T) {
	v := &vector.Vector{Type: vector.Double, Floats: []float64{0, math.Copysign(0, -1), math.NaN(), -math.NaN()}}
	if ids := NewTable([]vector.Type{v.Type}).Number([]*vector.Vector{v}); !slices.Equal(ids, []uint32{0, 0, 1, 1}) {
		t.Errorf("got %v", ids)
	}
}

func TestABusyHashTableBecomesAnArray(t *testing.T) {
	var table intTable
	keys, ids := slices.Repeat([]int64{5, 100_000, -7, 5}, 500), make([]uint32, 2000)
	for batch := range 110 {
		table.number(keys, ids)
		if isArray := table.slots == nil; !slices.Equal(ids[1996:], []uint32{0, 1, 2, 0}) || isArray != (batch > 100) {
			t.Fatalf("batch %d: numbers %v, array %v", batch, ids[1996:], isArray)
		}
	}
}

func TestEvenlySpacedKeysAreFoundInAnArray(t *testing.T) {
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 4))
		first, stride := r.Int64N(1<<50)-1<<49, vectortest.Pick[int64](r, 86_400_000_000, 1000, 1<<49, 999_983)
		var table intTable
		numbers, keys, ids := map[int64]uint32{}, make([]int64, 300), make([]uint32, 300)
		for batch := range 8 {
			for i := range keys {
				keys[i] = first + stride*(r.Int64N(100*int64(batch+1))-int64(30*batch))
			}
			if batch > 4 {
				keys[r.IntN(len(keys))] += vectortest.Pick(r, 1, stride/2, math.MinInt64)
			}
			table.number(keys, ids)
			for i, key := range keys {
				if _, ok := numbers[key]; !ok {
					numbers[key] = uint32(len(numbers))
				}
				if ids[i] != numbers[key] {
					t.Fatalf("seed %d: key %d has number %d, want %d", seed, key, ids[i], numbers[key])
				}
			}
			if batch == 4 && table.slots != nil {
				t.Errorf("seed %d: keys %d apart are hashed", seed, stride)
			}
		}
	}
}

func TestPackedKeysAgreeWithTheChain(t *testing.T) {
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 5))
		types := slices.Repeat([]vector.Type{vector.Long}, 2+r.IntN(3))
		packed, chain, half := NewTable(types), NewTable(types), int64(1)<<(64/len(types)-1)
		packed.packed = newPackedTable(types)
		for batch := range 6 {
			in := vector.NewBatch(types)
			for _, key := range in.Columns {
				for range 100 {
					key.AppendInt(vectortest.Pick(r, -half, half-1, 0, -1, r.Int64N(9)))
				}
			}
			if odd := in.Columns[r.IntN(len(types))]; batch == 2 {
				packed.Reset()
				chain = NewTable(types)
			} else if batch == 4 && seed%2 == 0 {
				odd.SetNull(7)
			} else if batch == 4 {
				odd.Ints[7] = vectortest.Pick(r, half, -half-1)
			}
			if !slices.Equal(packed.Number(in.Columns), chain.Number(in.Columns)) || (packed.packed != nil) != (batch < 4) ||
				!slices.Equal(rowTexts(packed.Keys()), rowTexts(chain.Keys())) {
				t.Fatalf("seed %d, batch %d: the tables differ", seed, batch)
			}
		}
	}
}
