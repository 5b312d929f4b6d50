package index

import (
	"bytes"
	"context"
	"math/bits"
	"slices"
	"strconv"

	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/turn"
	"github.com/gamay-db/gamay/internal/vector"
)

// Null is the raw value that stands wherever a path leads to nothing.
const Null = "null"

// A Path is what one pattern leads to in each document of a block. It never changes.
type Path struct {
	// Values has raw JSON values, as a STRING. A pattern without [*] has one for each row, which is NULL where the
	// document is. Another has one for each element of its innermost arrays, where an array that is empty or missing
	// counts as one element. So two patterns with one [*] each, for the same array, line up.
	Values *column.Chunk
	// NullRows and Invalid are the rows whose document is NULL or not JSON. Either is nil if there are none.
	NullRows, Invalid column.Mask

	firsts column.Mask // the values that begin a row; nil without [*]
	stored []byte      // of Values
}

// Results returns, in the shape of a Path, what a function gives for each row of a block. Invalid is where it fails.
func Results(values *vector.Vector, failed column.Mask) (p *Path, err error) {
	p = &Path{Invalid: failed, stored: bytes.Clone(column.Encode(nil, values, column.Keyed))}
	p.Values, err = column.Open(p.stored)
	return p, err
}

// Size returns the bytes that p occupies.
func (p *Path) Size() int { return len(p.stored) + 8*(len(p.firsts)+len(p.NullRows)+len(p.Invalid)) }

// Key returns the one spelling of a pattern, such as $["items"][*][0].
func Key(pattern jsonpath.Pattern) string {
	key := []byte{'$'}
	for i, steps := range pattern {
		if i > 0 {
			key = append(key, "[*]"...)
		}
		for _, step := range steps {
			key = appendStep(key, step)
		}
	}
	return string(key)
}

func appendStep(key []byte, step jsonpath.Step) []byte {
	if key = append(key, '['); step.InArray {
		return append(strconv.AppendInt(key, int64(step.Index), 10), ']')
	}
	return append(appendName(key, step.Name), ']')
}

// appendName quotes a name. It keeps bytes that are not UTF-8, so that no two names look alike.
func appendName(key []byte, name string) []byte {
	key = append(key, '"')
	for _, c := range []byte(name) {
		if c == '"' || c == '\\' {
			key = append(key, '\\')
		}
		key = append(key, c)
	}
	return append(key, '"')
}

// Extract parses each document once, and returns a Path for each pattern. They borrow nothing from docs.
func Extract(ctx context.Context, docs *column.Chunk, patterns []jsonpath.Pattern) ([]*Path, error) {
	trie, builders := jsonpath.NewTrie(), make([]pathBuilder, len(patterns))
	for i, pattern := range patterns {
		builders[i] = pathBuilder{slot: trie.Add(jsonpath.Root, pattern[0]...), within: pattern[1:], values: vector.New(vector.String)}
		values := builders[i].values
		values.Offsets, values.Data = slices.Grow(values.Offsets, docs.Rows()), slices.Grow(values.Data, 8*docs.Rows())
	}
	var reader column.Reader
	var nulls, invalid column.Mask
	scanner, rows, share := trie.NewScanner(0), docs.Rows(), turn.Begin()
	for from := 0; from < rows; from += vector.BatchRows {
		share.GiveWay()
		batch, err := reader.Read(docs, column.Run(from, min(from+vector.BatchRows, rows)))
		if err != nil {
			return nil, err
		}
		for i := range batch.Len() {
			isNull := batch.IsNull(i)
			isValid := !isNull && scanner.Scan(batch.Bytes(i)) == nil
			if isNull {
				nulls = withRow(nulls, rows, from+i)
			} else if !isValid {
				invalid = withRow(invalid, rows, from+i)
			}
			for j := range builders {
				var raw []byte
				if isValid {
					raw = scanner.Value(builders[j].slot)
				}
				builders[j].addRow(raw, isNull)
			}
		}
		if err := context.Cause(ctx); err != nil {
			return nil, err
		}
	}
	paths := make([]*Path, len(patterns))
	for i := range builders {
		share.GiveWay()
		p, err := Results(builders[i].values, invalid)
		if err != nil {
			return nil, err
		}
		p.NullRows, p.firsts, paths[i] = nulls, builders[i].firsts, p
	}
	return paths, nil
}

// withRow adds a row to a mask that is nil until it has one.
func withRow(mask column.Mask, rows, row int) column.Mask {
	if mask == nil {
		mask = make(column.Mask, wordsFor(rows))
	}
	mask.Add(row)
	return mask
}

func wordsFor(rows int) int { return (rows + 63) / 64 }

type pathBuilder struct {
	slot   jsonpath.Slot    // of the pattern up to its first [*]
	within jsonpath.Pattern // the rest
	values *vector.Vector
	firsts column.Mask
}

func (b *pathBuilder) addRow(raw []byte, isNull bool) {
	switch first := b.values.Len(); {
	case len(b.within) > 0:
		b.add(raw, b.within)
		for len(b.firsts) < wordsFor(b.values.Len()) {
			b.firsts = append(b.firsts, 0)
		}
		b.firsts.Add(first)
	case isNull:
		b.values.AppendNull()
	default:
		b.add(raw, nil)
	}
}

func (b *pathBuilder) add(raw []byte, within jsonpath.Pattern) {
	if len(within) == 0 && raw != nil {
		b.values.AppendBytes(raw)
		return
	}
	before := b.values.Len()
	if jsonpath.IsArray(raw) {
		for _, element := range jsonpath.Members(raw) {
			b.add(jsonpath.Follow(element, within[0]), within[1:])
		}
	}
	if b.values.Len() == before {
		b.values.AppendText(Null)
	}
}

// addOwners adds to rows those that have one of the given values.
func (p *Path) addOwners(rows, values column.Mask) {
	before := -1 // the last row that begins in an earlier word
	for w, word := range values {
		for ; word != 0; word &= word - 1 {
			row := uint(before + bits.OnesCount64(p.firsts[w]&(word^(word-1))))
			rows[row/64] |= 1 << (row % 64)
		}
		before += bits.OnesCount64(p.firsts[w])
	}
}
