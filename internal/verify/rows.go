package verify

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/verify/compare"
)

// Both sides answer in the same shapes, with every cell as text:
//
//	sums     bucket, rows, sum of checksums
//	digests  the key's exact texts, checksum, version
//	rows     the same, and then every compared column's exact text

// keyOf spells a key as a JSON array of its exact texts.
func keyOf(texts []*string) compare.Key {
	key := []byte{'['}
	for i, text := range texts {
		if i > 0 {
			key = append(key, ',')
		}
		key = vector.AppendJSONString(key, *text)
	}
	return compare.Key(append(key, ']'))
}

// textsOf reads a key, or the exact text of a list.
func textsOf[T compare.Key | string](array T) (texts []string) {
	_ = json.Unmarshal([]byte(array), &texts) // it was written as such an array
	return texts
}

func list[T any](items []T, spell func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = spell(item)
	}
	return strings.Join(texts, ", ")
}

func readSums(rows [][]*string, buckets int) ([]compare.Sum, error) {
	sums, low := make([]compare.Sum, buckets), new(big.Int).SetUint64(math.MaxUint64)
	for _, row := range rows {
		bucket, errBucket := strconv.Atoi(*row[0])
		count, errCount := strconv.ParseInt(*row[1], 10, 64)
		total, ok := new(big.Int).SetString(*row[2], 10)
		if errBucket != nil || errCount != nil || !ok || bucket < 0 || bucket >= buckets {
			return nil, fmt.Errorf("%q, %q and %q are no bucket's sum", *row[0], *row[1], *row[2])
		}
		sums[bucket] = compare.Sum{Rows: count, Checksums: total.And(total, low).Uint64()}
	}
	return sums, nil
}

func (p *plan) readRows(rows [][]*string, err error) ([]compare.Row, error) {
	if err != nil {
		return nil, err
	}
	read := make([]compare.Row, len(rows))
	for i, row := range rows {
		read[i] = compare.Row{Digest: compare.Digest{Key: keyOf(row[:p.keys]), Version: *row[p.keys+1]}, Values: row[p.keys+2:]}
		if read[i].Checksum, err = strconv.ParseInt(*row[p.keys], 10, 64); err != nil {
			return nil, fmt.Errorf("%q is no checksum", *row[p.keys])
		}
	}
	return read, nil
}

func (p *plan) readDigests(rows [][]*string, err error) ([]compare.Digest, error) {
	read, err := p.readRows(rows, err)
	digests := make([]compare.Digest, len(read))
	for i := range read {
		digests[i] = read[i].Digest
	}
	return digests, err
}
