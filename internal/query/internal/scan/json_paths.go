package scan

import (
	"fmt"
	"math/bits"

	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/index"
	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/segment"
	"github.com/gamay-db/gamay/internal/vector"
)

// A path is extracted from a whole block once queries have wanted one in worthShare of its rows, so that a lookup
// parses only its own rows, and a query that recurs soon parses none. Each time counts as at least one in leastShare.
const (
	worthShare = 8
	leastShare = 256
)

// cached returns what the cache has under a name, or else whether it is time to make it.
func (x *extractor) cached(name string, wanted int) (p *index.Path, pays bool) {
	block := x.scanner.block.view
	if wanted > 0 {
		wanted = max(wanted, block.Rows()/leastShare)
	}
	p, asked := index.Shared.Get(block.CacheKey(), x.qualified(name), wanted)
	return p, wanted > 0 && asked*worthShare >= block.Rows()
}

func (x *extractor) cache(name string, p *index.Path) {
	index.Shared.Put(x.scanner.block.view.CacheKey(), x.qualified(name), p, p.Size())
}

func (x *extractor) qualified(name string) string {
	if !x.scanner.block.view.Has(x.Document) { // then it reads as its default, which can change
		absent := segment.Absent(x.Document)
		name += fmt.Sprintf(" %t %q", absent.Null, absent.Text)
	}
	return x.Document.Name + "\x00" + name
}

// paths returns a Path for each of x.patterns: from the block's index, from the cache, or by parsing the block.
// It returns nil if the wanted rows are too few to pay for that. keep puts what was parsed into the cache.
func (x *extractor) paths(wanted int, keep bool) ([]*index.Path, error) {
	opened, err := x.scanner.block.view.Index(x.Document, index.DocumentsForm)
	if err != nil {
		return nil, err
	}
	paths, worthIt := make([]*index.Path, len(x.keys)), true
	var missing []jsonpath.Pattern
	for i, key := range x.keys {
		if paths[i] = opened.Documents.Path(key); paths[i] != nil {
			continue
		}
		var pays bool
		if paths[i], pays = x.cached(key, wanted); paths[i] == nil {
			missing, worthIt = append(missing, x.patterns[i]), worthIt && pays
		}
	}
	if !worthIt {
		return nil, nil
	} else if missing == nil {
		return paths, nil
	}
	documents, err := x.scanner.block.view.Column(x.Document)
	if err != nil {
		return nil, err
	}
	made, err := index.Extract(x.scanner.json.ctx, documents, missing)
	for i := 0; i < len(paths) && err == nil; i++ {
		if paths[i] == nil {
			if paths[i], made = made[0], made[1:]; keep {
				x.cache(x.keys[i], paths[i])
			}
		}
	}
	return paths, err
}

// input returns the extraction's input, for at least the given rows.
func (x *extractor) input(rows column.Mask, keep bool) (*column.Chunk, error) {
	if x.Path == nil {
		return x.scanner.block.view.Column(x.Document)
	}
	paths, err := x.paths(rows.Count(), keep)
	if err != nil {
		return nil, err
	} else if paths != nil && firstInBoth(paths[0].Invalid, rows) < 0 {
		return paths[0].Values, nil
	}
	documents, err := x.scanner.block.view.Column(x.Document)
	if err != nil {
		return nil, err
	}
	if paths == nil {
		err = x.fill(&x.inputs, vector.String, documents, rows, x.addFound)
	} else {
		err = x.fill(&x.inputs, vector.String, paths[0].Values, rows, func(raw *vector.Vector) error {
			return x.addOrInvalid(raw, paths[0].Invalid, documents)
		})
	}
	return column.Wrap(&x.inputs), err
}

// addFound parses a batch of documents for their inputs.
func (x *extractor) addFound(documents *vector.Vector) error {
	for i, row := range x.picks {
		if documents.IsNull(i) {
			continue
		}
		padWithNulls(&x.inputs, int(row))
		switch raw, invalid := x.Path.Find(documents.Bytes(i)); {
		case invalid != nil:
			x.inputs.AppendRow(documents, i)
		case raw == nil:
			x.inputs.AppendText(index.Null)
		default:
			x.inputs.AppendBytes(raw)
		}
	}
	return nil
}

// addOrInvalid copies a batch of raw values, but puts back the documents that are not JSON.
func (x *extractor) addOrInvalid(raw *vector.Vector, invalid column.Mask, documents *column.Chunk) error {
	for i, row := range x.picks {
		if padWithNulls(&x.inputs, int(row)); !invalid.Has(int(row)) {
			x.inputs.AppendRow(raw, i)
			continue
		}
		document, err := x.spare.Read(documents, column.Pick(x.picks[i:i+1]))
		if err != nil {
			return err
		}
		x.inputs.AppendRow(document, 0)
	}
	return nil
}

// firstInBoth returns the first row that two masks share, or -1. a may be nil.
func firstInBoth(a, b column.Mask) int {
	for w, word := range a {
		if word &= b[w]; word != 0 {
			return 64*w + bits.TrailingZeros64(word)
		}
	}
	return -1
}
