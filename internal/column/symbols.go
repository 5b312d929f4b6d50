package column

import (
	"slices"
	"unsafe"

	"github.com/gamay-db/gamay/internal/simd"
	"github.com/gamay-db/gamay/internal/vector"
)

const longestSymbol = simd.LongestSymbol

type symbol simd.Symbol

func symbolOf(text []byte) (s symbol) {
	s[longestSymbol] = byte(copy(s[:longestSymbol], text))
	return s
}

func (s *symbol) text() []byte { return s[:s[longestSymbol]] }

// A symbolTable says what each code stands for. Short text that does not repeat as a whole, such as names, URLs and
// small documents, is stored as a byte of code for each symbol. Unlike with pages, a row can be decoded on its own,
// and searched for without decoding.
type symbolTable [256]symbol

// expand appends the text of some codes to dst. It sets each of ends to dst's length after that code.
func (t *symbolTable) expand(dst, codes []byte, ends []uint32) []byte {
	const piece = 1024 // codes; room is made for the most that they could come to
	for len(codes) > 0 {
		n := min(piece, len(codes))
		dst = slices.Grow(dst, n*len(symbol{}))
		end := simd.Expand(dst[:cap(dst)], len(dst), codes[:n], (*[256]simd.Symbol)(unsafe.Pointer(t)), ends)
		dst, codes, ends = dst[:end], codes[n:], ends[n:]
	}
	return dst
}

// offsetsOf returns where rows from:to start in a text chunk's data, and where the last ends.
func (r *Reader) offsetsOf(c *Chunk, from, to int) []uint32 {
	n := c.starts
	if n == nil {
		return c.offsets[from : to+1]
	}
	r.narrow = unpack(r.narrow, n.Packed, Run(from, to+1))
	simd.Tilt(r.narrow, uint32(n.base), from, n.slope)
	return r.narrow
}

// codesOf returns one row of a symbol-coded chunk as it is stored.
func (c *Chunk) codesOf(row int) []byte {
	return c.data[c.offset(row):c.offset(row+1)]
}

// readSymbols brings the rows' codes together and decodes them as one string.
func (r *Reader) readSymbols(c *Chunk, rows Rows) {
	const sparse = 8 // rows passed over for each that is wanted
	r.owned.Offsets = vector.Resize(r.owned.Offsets, rows.count+1)
	offsets := r.owned.Offsets
	var codes []byte
	switch {
	case rows.count == 0:
		offsets[0] = 0
	case rows.picks == nil:
		copy(offsets, r.offsetsOf(c, rows.from, rows.from+rows.count))
		codes = c.data[offsets[0]:offsets[rows.count]]
	case rows.mask != nil && rows.mask.Width() < sparse*rows.count:
		starts := r.offsetsOf(c, rows.from, rows.At(rows.count-1)+1)
		r.codes = gatherText(r.codes, offsets, c.data, starts, rows.picks, uint32(rows.from))
		codes = r.codes
	default:
		codes, offsets[0] = r.codes[:0], 0
		for i, row := range rows.picks {
			codes = append(codes, c.codesOf(int(row))...)
			offsets[i+1] = uint32(len(codes))
		}
		r.codes = codes
	}
	r.ends = vector.Resize(r.ends, len(codes)+1)
	ends, first := r.ends, offsets[0]
	ends[0] = 0
	r.owned.Data = c.symbols.expand(r.owned.Data[:0], codes, ends[1:])
	for i, offset := range offsets {
		offsets[i] = ends[offset-first]
	}
	r.view.Offsets, r.view.Data = offsets, r.owned.Data
}
