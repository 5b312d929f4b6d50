package column

import (
	"fmt"
	"sort"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/klauspost/compress/s2"

	"github.com/gamay-db/gamay/internal/vector"
)

const (
	// bulkyValueBytes is the average length from which text is compressed. Shorter text is scanned where it lies.
	bulkyValueBytes = 128
	// pageBytes bounds what must be decompressed to fetch one row. A page holds whole rows.
	pageBytes = 32 << 10
)

func encodePaged(dst []byte, h header, v *vector.Vector) []byte {
	var pages []uint32
	var compressed, scratch []byte
	for first, end := 0, 1; end <= h.rows; end++ {
		if text := v.Data[v.Offsets[first]:v.Offsets[end]]; len(text) >= pageBytes || end == h.rows {
			scratch = s2.Encode(scratch[:cap(scratch)], text)
			compressed = append(compressed, scratch...)
			pages, first = append(pages, uint32(end), uint32(len(compressed))), end
		}
	}
	h.encoding = pagedEncoding
	w := beginVariable(dst, h, v)
	w.buffer(append(w.out, arrow.GetBytes(pages)...))
	w.buffer(append(w.out, compressed...))
	return w.out
}

// checkPages verifies that the pages cover the rows and the data, in order.
func (c *Chunk) checkPages() bool {
	var row, at uint32
	for i := 0; i+1 < len(c.pages); i += 2 {
		if c.pages[i] <= row || c.pages[i+1] < at {
			return false
		}
		row, at = c.pages[i], c.pages[i+1]
	}
	return len(c.pages) > 0 && len(c.pages)%2 == 0 && int(row) == c.rows && int(at) == len(c.data)
}

// A pageCache holds the page that a Reader decompressed last.
type pageCache struct {
	chunk    *Chunk
	from, to int // its rows
	text     []byte
}

// value returns a row of a paged chunk, lent until the next call.
func (p *pageCache) value(c *Chunk, row int) ([]byte, error) {
	if p.chunk != c || row < p.from || row >= p.to {
		if err := p.load(c, row); err != nil {
			return nil, err
		}
	}
	start := c.offsets[p.from]
	return p.text[c.offsets[row]-start : c.offsets[row+1]-start], nil
}

func (p *pageCache) load(c *Chunk, row int) error {
	page := sort.Search(len(c.pages)/2, func(i int) bool { return int(c.pages[2*i]) > row })
	var from, start uint32
	if page > 0 {
		from, start = c.pages[2*page-2], c.pages[2*page-1]
	}
	to, compressed := c.pages[2*page], c.data[start:c.pages[2*page+1]]
	p.chunk = nil
	size, err := s2.DecodedLen(compressed)
	if err != nil || size != int(c.offsets[to]-c.offsets[from]) {
		return fmt.Errorf("%w: page %d has the wrong size", errMalformed, page)
	}
	if p.text, err = s2.Decode(p.text[:cap(p.text)], compressed); err != nil {
		return fmt.Errorf("%w: page %d: %w", errMalformed, page, err)
	}
	p.chunk, p.from, p.to = c, int(from), int(to)
	return nil
}
