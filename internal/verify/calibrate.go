package verify

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/verify/compare"
)

const sampleRows = 200

// calibrate settles the columns whose encodings depend on a connector's settings, which no config records. It takes
// the encoding that explains at least half of some stored values, and says so. Without one, it leaves the column out.
func calibrate(ctx context.Context, src *source, copied *copySide) error {
	p := src.plan
	for _, c := range slices.Clone(p.pairs) {
		if c.candidates == nil {
			continue
		}
		matches, sampled, err := sample(ctx, src, copied, c)
		if err != nil {
			return err
		}
		best := slices.Index(matches, slices.Max(matches))
		if c.encoding = c.candidates[best]; 2*matches[best] < sampled {
			p.pairs = slices.DeleteFunc(p.pairs, func(other *pair) bool { return other == c })
			p.skip(c, fmt.Sprintf("%d of %d sampled values are not the source's %s in any known encoding", sampled-matches[best], sampled, c.sourceType.Declared))
		} else if len(c.candidates) > 1 {
			p.notes = append(p.notes, fmt.Sprintf("%s is compared as %s, which fits %d of %d sampled values", c.Name, c.name, matches[best], sampled))
		}
	}
	return nil
}

// sample returns how many of a column's values each of its candidates explains.
func sample(ctx context.Context, src *source, copied *copySide, c *pair) (matches []int, sampled int, err error) {
	p := src.plan
	matches = make([]int, len(c.candidates))
	stored, err := copied.query(ctx, fmt.Sprintf("SELECT %s, %s FROM %s WHERE %s IS NOT NULL LIMIT %d",
		list(p.key(), exactText), exactText(c), copied.name(), storedName(c), sampleRows), "")
	if err != nil {
		return nil, 0, err
	}
	values, keys := map[compare.Key]*string{}, []compare.Key(nil)
	for _, row := range stored {
		key := keyOf(row[:p.keys])
		values[key], keys = row[p.keys], append(keys, key)
	}
	var texts []string
	for _, e := range c.candidates {
		texts = append(texts, c.stored(e.text))
	}
	rows, err := src.lookUp(ctx, src.keyTexts()+", "+c.sourceName()+" IS NULL, "+strings.Join(texts, ", "), keys)
	for _, row := range rows {
		value := values[keyOf(row[:p.keys])]
		if value == nil || *row[p.keys] == "t" { // a default fits every encoding
			continue
		}
		sampled++
		for i, text := range row[p.keys+1:] {
			if c.equal(text, value) {
				matches[i]++
			}
		}
	}
	return matches, sampled, err
}
