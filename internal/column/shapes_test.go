package column

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/vector/vectortest"
)

func ints(rows int, value func(row int64) int64) *vector.Vector {
	v := vector.New(vector.Long)
	for row := range rows {
		v.AppendInt(value(int64(row)))
	}
	return v
}

func floatsOf(rows int, value func(row int) float64) *vector.Vector {
	v := vector.New(vector.Double)
	for row := range rows {
		v.AppendFloat(value(row))
	}
	return v
}

func texts(rows int, value func() string) *vector.Vector {
	v := vector.New(vector.String)
	for range rows {
		v.AppendText(value())
	}
	return v
}

func note(r *rand.Rand) string {
	return vectortest.Pick(r, "leave at the door #", "ring twice #", "gift wrap #", "fragile #", "größe #", "aaaaaaaaaaaaaaaaaaaa") +
		strconv.FormatUint(uint64(r.Uint32()), 36)
}

func document(r *rand.Rand) string {
	return fmt.Sprintf(`{"device":{"os":%q,"release":%d},"grams":%d,"tags":[%s]}`, vectortest.Pick(r, "android", "ios", "linux"),
		r.IntN(20), r.IntN(20000), vectortest.Pick(r, "", `"new"`, `"sale","member"`, `"bundle","review"`))
}

// shaped returns a vector with the regularity that an encoding looks for, or nil for a type that has none.
func shaped(r *rand.Rand, typ vector.Type) (v *vector.Vector) {
	rows := vectortest.Pick(r, 1500, 2048, 2300)
	switch typ {
	case vector.Long, vector.Timestamp:
		origin, step := vectortest.Pick[int64](r, 0, 1<<50, math.MinInt64, math.MaxInt64), vectortest.Pick[int64](r, 1, 7, 1000, 86_400_000_000)
		slope, noise := vectortest.Pick(r, 0, 1, -2.7, 1e4, 3e9), vectortest.Pick[int64](r, 1, 2, 900, 1<<34)
		v = ints(rows, func(row int64) int64 { return origin + step*(int64(slope*float64(row))+r.Int64N(noise)) })
	case vector.Double:
		scale, spread, step := math.Pow10(r.IntN(16)), vectortest.Pick[int64](r, 1, 500, 1<<32, 1<<40), vectortest.Pick[int64](r, 1, 25)
		v = floatsOf(rows, func(int) float64 { return float64((r.Int64N(spread)-200)*step) / scale })
		v.Floats[r.IntN(rows)] = vectortest.Pick(r, 0, 0, 0, 1, math.Copysign(0, -1), math.Pi, math.Inf(1))
	case vector.String:
		value := vectortest.Pick(r, note, document)
		v = texts(rows, func() string { return vectortest.Pick(r, value(r), value(r), value(r), value(r), value(r), "", "\x00") })
	case vector.JSON:
		rows = 200
		v = texts(rows, func() string { return "[" + document(r) + strings.Repeat(", 0", 50) + "]" })
	default:
		return nil
	}
	for range vectortest.Pick(r, 0, 0, 1, 500) {
		v.SetNull(r.IntN(rows))
	}
	v.Type = typ
	return v
}

type sample struct {
	name   string
	values *vector.Vector
	bits   float64 // the most that a row may take
}

func samples(rows int) []sample {
	r := rand.New(rand.NewPCG(1, 2))
	return []sample{
		{"ids", ints(rows, func(row int64) int64 { return 5e9 + row }), 0.1},
		{"customers", ints(rows, func(int64) int64 { return 1 + r.Int64N(1e6) }), 20.1},
		{"arrival times", ints(rows, func(row int64) int64 { return 1.7e15 + (row*300+r.Int64N(200))*1000 }), 9.1},
		{"scattered times", ints(rows, func(int64) int64 { return 1.7e15 + r.Int64N(3e10)*1000 }), 35.1},
		{"days", ints(rows, func(int64) int64 { return r.Int64N(365) * 86_400_000_000 }), 14.1},
		{"prices", floatsOf(rows, func(int) float64 { return float64(r.IntN(200_000)) / 100 }), 18.1},
		{"ratios", floatsOf(rows, func(int) float64 { return r.Float64() }), 64.1},
		{"statuses", texts(rows, func() string { return vectortest.Pick(r, "PAID", "PLACED", "SHIPPED") }), 2.1},
		{"notes", texts(rows, func() string { return note(r) }), 76},
		{"documents", texts(rows, func() string { return document(r) }), 90},
	}
}

func TestTypicalColumnsAreSmall(t *testing.T) {
	const rows = 1 << 14
	for _, s := range samples(rows) {
		if bits := 8 * float64(len(Encode(nil, s.values, Thorough))) / rows; bits > s.bits {
			t.Errorf("%s take %.1f bits a row, want at most %v", s.name, bits, s.bits)
		}
	}
}

func TestTextFiltersAgreeWithAPlainLoop(t *testing.T) {
	var reader Reader
	seen := eachChunk(t, []vector.Type{vector.String, vector.JSON}, func(r *rand.Rand, v *vector.Vector, c *Chunk) {
		for try := 0; try < 12 && v.Len() > 0 && c.dict == nil; try++ {
			a, b := v.Bytes(r.IntN(v.Len())), v.Bytes(r.IntN(v.Len()))
			from := vectortest.Pick(r, 0, r.IntN(len(a)+1))
			part := a[from:vectortest.Pick(r, len(a), from+r.IntN(len(a)-from+1), min(len(a), from+2))]
			before := randomMask(r, v.Len())
			mask, p := slices.Clone(before), Pattern{part, r.IntN(3) == 0, r.IntN(3) == 0}
			var err error
			wanted := p.matches
			if try%3 == 0 {
				least, most := vectortest.Pick(r, nil, part, a), vectortest.Pick(r, nil, b, b[:len(b)/2])
				wanted = func(x []byte) bool {
					return bytes.Compare(x, least) >= 0 && (most == nil || bytes.Compare(x, most) <= 0)
				}
				err = reader.KeepTexts(c, mask, least, most)
			} else {
				err = reader.KeepMatches(c, mask, p)
			}
			for row := range v.Len() {
				if want := before.Has(row) && !v.IsNull(row) && wanted(v.Bytes(row)); mask.Has(row) != want || err != nil {
					t.Fatalf("try %d, %q: %q kept %v, %v", try, part, v.Bytes(row), !want, err)
				}
			}
		}
	})
	if !seen[symbolEncoding] || !seen[pagedEncoding] {
		t.Errorf("only encodings %v were tried", seen)
	}
}

func BenchmarkChunks(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 2))
	all, most := NewMask(nil, MaxRows), NewMask(nil, MaxRows)
	for range MaxRows / 10 {
		most[r.IntN(len(most))] &^= 1 << r.IntN(wordBits)
	}
	var reader Reader
	var buffer []byte
	var picks []uint32
	var mask Mask
	for _, s := range samples(MaxRows) {
		c, _ := Open(Encode(nil, s.values, Thorough))
		read := func(wanted Mask) {
			for first, span := range wanted.Spans() {
				_, _ = reader.Read(c, span.Rows(&picks, first))
			}
		}
		kernels := map[string]func(){
			"log":      func() { buffer = Encode(buffer[:0], s.values, Quick) },
			"block":    func() { buffer = Encode(buffer[:0], s.values, Compact) },
			"merge":    func() { buffer = Encode(buffer[:0], s.values, Thorough) },
			"read":     func() { read(all) },
			"read 90%": func() { read(most) },
		}
		if c.symbols != nil {
			kernels["search"] = func() { mask = NewMask(mask, MaxRows); _ = reader.KeepMatches(c, mask, Pattern{Part: []byte("gift")}) }
			kernels["range"] = func() { mask = NewMask(mask, MaxRows); _ = reader.KeepTexts(c, mask, nil, []byte("b")) }
		}
		for name, kernel := range kernels {
			b.Run(s.name+"/"+name, func(b *testing.B) {
				for b.Loop() {
					kernel()
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N)/MaxRows, "ns/row")
			})
		}
	}
}

func TestTextIsTriedWithSymbolsOnce(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	noise := texts(3000, func() string { return string(binary.LittleEndian.AppendUint64(nil, r.Uint64())) })
	for _, v := range []*vector.Vector{noise, texts(3000, func() string { return note(r) })} {
		if before, after := MayShrink(Encode(nil, v, Compact)), MayShrink(Encode(nil, v, Thorough)); !before || after {
			t.Errorf("may shrink: %v before, %v after", before, after)
		}
	}
}
