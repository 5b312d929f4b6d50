package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// bothWays runs a test with the assembly, if the processor has it, and without.
func bothWays[T interface{ Run(string, func(T)) bool }](t T, test func(T)) {
	if useAVX2 {
		t.Run("avx2", test)
		useAVX2 = false
		defer func() { useAVX2 = true }()
	}
	t.Run("plain", test)
}

func seeded(t *testing.T, seeds int, test func(t *testing.T, r *rand.Rand, rows int)) {
	bothWays(t, func(t *testing.T) {
		for seed := range uint64(seeds) {
			r := rand.New(rand.NewPCG(seed, 5))
			test(t, r, pick(r, 1, 63, 64, 65, 200, 640, 1+r.IntN(2500)))
		}
	})
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func maskOf(rows int, wanted func(row int) bool) []uint64 {
	mask := make([]uint64, (rows+63)/64)
	for row := range rows {
		mask[row/64] |= bit(wanted(row)) << (row % 64)
	}
	return mask
}

func randomMask(r *rand.Rand, rows int) []uint64 {
	share := pick(r, 0.01, 0.5, 0.99, 1)
	return maskOf(rows, func(int) bool { return r.Float64() < share })
}

func has(mask []uint64, row int) bool { return mask[row/64]>>(row%64)&1 != 0 }

func randomPacked(r *rand.Rand, rows int, width uint) (Packed, []int64) {
	p := Packed{make([]byte, PackedSize(rows, width)), width}
	values := make([]int64, rows)
	for i := range values {
		values[i] = int64(pick(r, r.Uint64(), r.Uint64(), r.Uint64N(300), math.MaxUint64) & p.Max())
	}
	Pack(p.Data, values, 0, width)
	return p, values
}

func checkReads[T uint32 | uint64](t *testing.T, r *rand.Rand, p Packed, values []int64) {
	from := pick(r, 0, r.IntN(len(values)))
	got := make([]T, len(values)-from)
	Unpack(got, p, from)
	same := func(a T, b int64) bool { return uint64(a) == uint64(b) }
	if !slices.EqualFunc(got, values[from:], same) {
		t.Fatalf("width %d: unpacked %v, want %v", p.Width, got, values[from:])
	}
	from &^= 63
	mask := randomMask(r, len(values)-from)
	var want []int64
	for row := from; row < len(values); row++ {
		if has(mask, row-from) {
			want = append(want, values[row])
		}
	}
	got, gathered, rows := make([]T, len(want)+Slack), make([]T, len(want)), make([]uint32, len(want)+Slack)
	Select(got, p, from, mask)
	Positions(rows, mask, from)
	Gather(gathered, p, rows)
	if Count(mask) != len(want) || !slices.EqualFunc(got[:len(want)], want, same) || !slices.EqualFunc(gathered, want, same) {
		t.Fatalf("width %d: selected %v, gathered %v, want %v", p.Width, got, gathered, want)
	}
}

func TestPackedValuesAreReadAndFilteredAtEveryWidth(t *testing.T) {
	seeded(t, 25, func(t *testing.T, r *rand.Rand, rows int) {
		for length := range 65 {
			p, values := randomPacked(r, rows, WidthFor(1<<length-1))
			if p.Width <= 32 {
				checkReads[uint32](t, r, p, values)
			} else {
				checkReads[uint64](t, r, p, values)
			}

			before, a, b := randomMask(r, rows), uint64(pick(r, values...)), uint64(pick(r, values...))
			if a > b && p.Width < 64 {
				a, b = b, a
			}
			mask := slices.Clone(before)
			p.KeepRange(mask, a, b-a)
			if !slices.Equal(mask, maskOf(rows, func(i int) bool { return has(before, i) && uint64(values[i])-a <= b-a })) {
				t.Fatalf("width %d: wrong rows from %d to %d", p.Width, a, b)
			}

			members, shift := append(randomMask(r, 200), 0), pick(r, 0, 17, -a, 5-b, 1<<32, 1<<63)
			copy(mask, before)
			p.KeepMembers(mask, shift, members)
			if !slices.Equal(mask, maskOf(rows, func(i int) bool {
				at := uint64(values[i]) + shift
				return has(before, i) && at < 200 && has(members, int(at))
			})) {
				t.Fatalf("width %d: wrong members at shift %d", p.Width, shift)
			}
		}
	})
}

func TestArithmeticAgreesWithGo(t *testing.T) {
	seeded(t, 600, func(t *testing.T, r *rand.Rand, rows int) {
		narrow, wide, floats := make([]uint32, rows), make([]int64, rows), make([]float64, rows)
		for i := range narrow {
			narrow[i] = r.Uint32() >> r.IntN(33)
		}
		base, step := r.Int64()-r.Int64(), r.Uint32()>>r.IntN(32)
		Widen(wide, narrow, base, step)
		stretched := slices.Clone(wide)
		Stretch(stretched, base, step)
		small, smallStep, divisor := base>>(12+r.IntN(52)), step>>13, math.Pow10(r.IntN(23))
		Divide(floats, narrow, small, smallStep, divisor)
		for i, x := range narrow {
			want := float64(small+int64(x)*int64(smallStep)) / divisor
			if wide[i] != base+int64(x)*int64(step) || stretched[i] != base+wide[i]*int64(step) || math.Float64bits(floats[i]) != math.Float64bits(want) {
				t.Fatalf("%d gave %d, %d and %v for %v", x, wide[i], stretched[i], floats[i], want)
			}
		}
		tilted, first, slope := slices.Clone(narrow), pick(r, 0, 1<<16+1-rows), base>>20
		Tilt(tilted, step, first, slope)
		for i, x := range narrow {
			if tilted[i] != x+step+uint32(int64(first+i)*slope>>16) {
				t.Fatalf("row %d of slope %d is wrong", first+i, slope)
			}
		}
		if least, most := MinMax(stretched); least != slices.Min(stretched) || most != slices.Max(stretched) {
			t.Fatalf("wrong bounds %d and %d", least, most)
		}
	})
}

func TestFloatsAndNullsAreFiltered(t *testing.T) {
	seeded(t, 200, func(t *testing.T, r *rand.Rand, rows int) {
		values := make([]float64, rows)
		for i := range values {
			values[i] = pick(r, r.NormFloat64(), 0, math.Copysign(0, -1), 1, math.NaN(), math.Inf(1), math.Inf(-1))
		}
		before, least, most := randomMask(r, rows), pick(r, 0, -0.5, math.Inf(-1), math.Inf(1)), pick(r, values...)
		mask := slices.Clone(before)
		KeepFloats(mask, values, least, most)
		if !slices.Equal(mask, maskOf(rows, func(i int) bool {
			return has(before, i) && (values[i] >= least || math.IsNaN(values[i])) && (values[i] <= most || math.IsNaN(most))
		})) {
			t.Fatalf("wrong rows from %v to %v", least, most)
		}

		bitmap, bits := randomPacked(r, rows, 1)
		var want []bool
		for row, b := range bits {
			if has(before, row) {
				want = append(want, b == 0)
			}
		}
		got := make([]bool, len(want)+Slack)
		if SelectClear(got, bitmap.Data[:(rows+7)/8], before); !slices.Equal(got[:len(want)], want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestTextIsMarked(t *testing.T) {
	seeded(t, 200, func(t *testing.T, r *rand.Rand, rows int) {
		data, alphabet := make([]byte, rows), pick(r, 3, 256)
		for i := range data {
			data[i] = byte(r.IntN(alphabet) * 101)
		}
		from, marks := r.IntN(rows), randomMask(r, rows)
		part := data[from:min(rows, from+1+r.IntN(90))]
		MarkEnds(marks, data, part)
		if !slices.Equal(marks, maskOf(rows, func(i int) bool {
			return i+len(part) <= rows && data[i] == part[0] && data[i+len(part)-1] == part[len(part)-1]
		})) {
			t.Fatalf("wrong places for %q", part)
		}

		var f PairFilter
		var in [3][256]bool
		for s, set := range []*ByteSet{&f.Alone, &f.First, &f.Second} {
			for range r.IntN(150) {
				b := byte(r.Uint32())
				set.Add(b)
				in[s][b] = true
			}
		}
		f.Mark(marks, data)
		if !slices.Equal(marks, maskOf(rows, func(i int) bool { return in[0][data[i]] || i+1 < rows && in[1][data[i]] && in[2][data[i+1]] })) {
			t.Fatal("wrong pairs")
		}
	})
}

func randomSymbols(r *rand.Rand) *[256]Symbol {
	var symbols [256]Symbol
	for code := range symbols {
		for ; r.IntN(5) > 0 && symbols[code][LongestSymbol] < LongestSymbol; symbols[code][LongestSymbol]++ {
			symbols[code][symbols[code][LongestSymbol]] = byte(r.Uint32())
		}
	}
	return &symbols
}

func TestSymbolsAreExpanded(t *testing.T) {
	seeded(t, 50, func(t *testing.T, r *rand.Rand, rows int) {
		symbols, want, ends := randomSymbols(r), make([]byte, 3), make([]uint32, rows)
		codes, _ := randomPacked(r, rows, 8)
		got := make([]byte, 3+16*rows)
		got = got[:Expand(got, 3, codes.Data[:rows], symbols, ends)]
		for i, code := range codes.Data[:rows] {
			if want = append(want, symbols[code][:symbols[code][LongestSymbol]]...); int(ends[i]) != len(want) {
				t.Fatalf("code %d ends at %d, want %d", i, ends[i], len(want))
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func BenchmarkKernels(b *testing.B) {
	const rows = 2048
	r := rand.New(rand.NewPCG(1, 2))
	codes, _ := randomPacked(r, 2*rows, 5)
	narrow, ints := randomPacked(r, 2*rows, 18)
	wide, _ := randomPacked(r, 2*rows, 35)
	most, members := maskOf(rows, func(int) bool { return r.IntN(10) > 0 }), append(randomMask(r, 1<<18), 0)
	mask, nulls := slices.Clone(most), make([]bool, rows+Slack)
	u32, u64, i64, f64 := make([]uint32, rows+Slack), make([]uint64, rows+Slack), make([]int64, rows), make([]float64, rows)
	symbols, text := randomSymbols(r), make([]byte, 16*rows)
	for name, kernel := range map[string]func(){
		"unpack":      func() { Unpack(u32[:rows], narrow, 0) },
		"select":      func() { Select(u32, narrow, 0, most) },
		"select wide": func() { Select(u64, wide, 0, most) },
		"range":       func() { copy(mask, most); narrow.KeepRange(mask, 100, 90_000) },
		"range wide":  func() { copy(mask, most); wide.KeepRange(mask, 100, 90_000) },
		"small set":   func() { copy(mask, most); codes.KeepMembers(mask, 0, members) },
		"members":     func() { copy(mask, most); narrow.KeepMembers(mask, 0, members) },
		"floats":      func() { copy(mask, most); KeepFloats(mask, f64, 1, 2) },
		"positions":   func() { Positions(u32, most, 0) },
		"nulls":       func() { SelectClear(nulls, wide.Data, most) },
		"widen":       func() { Widen(i64, u32, 5, 1000) },
		"stretch":     func() { Stretch(i64, 5, 1000) },
		"divide":      func() { Divide(f64, u32, 5, 1, 100) },
		"tilt":        func() { Tilt(u32[:rows], 5, 0, 777_777) },
		"expand":      func() { Expand(text, 0, wide.Data[:rows], symbols, u32) },
		"bounds":      func() { MinMax(ints[:rows]) },
		"ends":        func() { MarkEnds(mask, wide.Data[:rows], []byte("gift")) },
		"pairs":       func() { new(PairFilter).Mark(mask, wide.Data[:rows]) },
	} {
		b.Run(name, func(b *testing.B) {
			bothWays(b, func(b *testing.B) {
				for b.Loop() {
					kernel()
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N)/rows, "ns/row")
			})
		})
	}
}
