package column

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"sync"

	"github.com/gamay-db/gamay/internal/vector"
)

const (
	// symbolsFrom is the least text, in bytes, that a table of 4 KiB can pay for.
	symbolsFrom = 16 << 10
	// longValueBytes is the average length from which symbols beat a dictionary of many entries.
	longValueBytes = 48
	// A table is learnt in rounds, each of which can double a symbol's length and reads sampleBytes more than the last.
	sampleBytes    = 5 << 10
	learningRounds = 10
)

// A symbolEncoder learns a table for a chunk, and replaces text with the longest symbols that fit. The idea is FSST's
// (Boncz, Neumann and Leis, 2020), with longer symbols and no escapes: each byte that occurs has a code to itself.
type symbolEncoder struct {
	table   symbolTable
	singles int       // the first codes, which stand for one byte each
	single  [256]byte // the code of each byte
	// first, by a symbol's first two bytes, and next chain the longer symbols, longest first. Code 0 ends a chain.
	first [1 << 16]byte
	next  [256]byte
	words [256]struct{ low, high, keepLow, keepHigh uint64 }

	pairs [1 << 16]uint16 // how often one code follows another in the sample
	met   []uint16        // the pairs that have a count
	gains map[symbol]int
	codes []byte
}

var symbolEncoders = sync.Pool{New: func() any { return &symbolEncoder{gains: map[symbol]int{}} }}

// encodeSymbols appends v symbol-coded, unless that takes more than most bytes.
func encodeSymbols(dst []byte, h header, v *vector.Vector, most int) ([]byte, bool) {
	e := symbolEncoders.Get().(*symbolEncoder)
	defer symbolEncoders.Put(e)
	if !e.learn(v) {
		return dst, false
	}
	p := newPacking()
	defer p.release()
	p.scratch, e.codes = append(p.scratch[:0], 0), e.codes[:0]
	for row := range h.rows {
		e.encode(v, row)
		p.scratch = append(p.scratch, int64(len(e.codes)))
	}
	p.start(p.scratch)
	p.tilt()

	h.encoding = symbolEncoding
	w := beginChunk(dst, h)
	w.buffer(appendValidity(w.out, v))
	w.buffer(p.append(w.out, vector.Long, &vector.Vector{}))
	table := w.out
	for code := range e.table {
		table = append(table, e.table[code][:]...)
	}
	w.buffer(table)
	w.buffer(append(w.out, e.codes...))
	if len(w.out)-len(dst) > most {
		return w.out[:len(dst)], false
	}
	return w.out, true
}

// learn makes a table for v, and reports whether its bytes left room for longer symbols.
func (e *symbolEncoder) learn(v *vector.Vector) bool {
	const leastRoom = 32
	text := v.Data[v.Offsets[0]:v.Offsets[v.Len()]]
	var occurs [256]bool
	for _, b := range text {
		occurs[b] = true
	}
	e.singles = 0
	for b, ok := range occurs {
		if ok {
			e.table[e.singles], e.single[b] = symbolOf([]byte{byte(b)}), byte(e.singles)
			e.singles++
		}
	}
	if e.singles > len(e.table)-leastRoom {
		return false
	}
	e.install(nil)
	for round := range learningRounds {
		stride := len(text)/(sampleBytes*(round+1)) + 1
		e.install(e.propose(v, round%stride, stride))
	}
	return true
}

// propose encodes every stride'th row, and returns the symbols, and the joins of two, that save the most.
func (e *symbolEncoder) propose(v *vector.Vector, from, stride int) []symbol {
	const (
		leastUses = 3
		mostCodes = 1 << 15 // so that the counts of pairs fit
		// A join saves a code at each use, and dropping a symbol costs at least one. Weighing them by length instead,
		// as FSST does, filled the table with overlapping long ones and left documents a third larger.
		joinWorth, keepWorth = 2, 3
		longest              = 1 << 10 // codes of one row that count
	)
	var uses [256]int
	for row, seen := from, 0; row < v.Len() && seen < mostCodes; row += stride {
		e.codes = e.codes[:0]
		e.encode(v, row)
		codes := e.codes[:min(len(e.codes), longest)]
		seen += len(codes)
		for i, code := range codes {
			if uses[code]++; i > 0 {
				pair := uint16(codes[i-1])<<8 | uint16(code)
				if e.pairs[pair]++; e.pairs[pair] == 1 {
					e.met = append(e.met, pair)
				}
			}
		}
	}
	clear(e.gains)
	for code := e.singles; code < len(e.table); code++ {
		if uses[code] > 0 {
			e.gains[e.table[code]] += uses[code] * keepWorth
		}
	}
	for _, pair := range e.met {
		if head := e.table[pair>>8].text(); e.pairs[pair] >= leastUses && len(head) < longestSymbol {
			var both [2 * longestSymbol]byte
			joined := symbolOf(append(append(both[:0], head...), e.table[byte(pair)].text()...))
			e.gains[joined] += int(e.pairs[pair]) * joinWorth
		}
		e.pairs[pair] = 0
	}
	e.met = e.met[:0]
	return best(e.gains, len(e.table)-e.singles)
}

func best(gains map[symbol]int, n int) []symbol {
	type candidate struct {
		symbol
		gain int
	}
	all := make([]candidate, 0, len(gains))
	for s, gain := range gains {
		all = append(all, candidate{s, gain})
	}
	slices.SortFunc(all, func(a, b candidate) int {
		if a.gain != b.gain {
			return b.gain - a.gain
		}
		return bytes.Compare(a.symbol[:], b.symbol[:])
	})
	chosen := make([]symbol, min(n, len(all)))
	for i := range chosen {
		chosen[i] = all[i].symbol
	}
	return chosen
}

// install makes some symbols of two bytes or more the rest of the table.
func (e *symbolEncoder) install(symbols []symbol) {
	clear(e.first[:])
	clear(e.table[e.singles:])
	slices.SortStableFunc(symbols, func(a, b symbol) int { return cmp.Compare(a[longestSymbol], b[longestSymbol]) })
	for i, s := range symbols {
		code, start, bits := byte(e.singles+i), binary.LittleEndian.Uint16(s[:]), 8*uint(s[longestSymbol])
		e.table[code], e.next[code], e.first[start] = s, e.first[start], code
		w := &e.words[code]
		w.keepLow, w.keepHigh = 1<<bits-1, 1<<(max(bits, 64)-64)-1
		w.low, w.high = binary.LittleEndian.Uint64(s[:]), binary.LittleEndian.Uint64(s[8:])&w.keepHigh
	}
}

// encode appends a row's codes to e.codes.
func (e *symbolEncoder) encode(v *vector.Vector, row int) {
	text, size := v.Data[v.Offsets[row]:], int(v.Offsets[row+1]-v.Offsets[row])
	if len(text) < size+len(symbol{}) { // comparing reads past the row's end
		text = append(text[:size:size], make([]byte, len(symbol{}))...)
	}
	codes := e.codes
	for at := 0; at < size; {
		ahead := (*symbol)(text[at:])
		low, high := binary.LittleEndian.Uint64(ahead[:]), binary.LittleEndian.Uint64(ahead[8:])
		code, length := e.single[byte(low)], 1
		for c := e.first[uint16(low)]; c != 0; c = e.next[c] {
			w, n := &e.words[c], int(e.table[c][longestSymbol])
			if (low&w.keepLow^w.low)|(high&w.keepHigh^w.high) == 0 && at+n <= size {
				code, length = c, n
				break
			}
		}
		codes, at = append(codes, code), at+length
	}
	e.codes = codes
}
