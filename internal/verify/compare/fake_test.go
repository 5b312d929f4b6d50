package compare

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

// A table is a side in memory. Each call takes a millisecond, so that the other side's writes fall between them.
type table struct {
	order   func(a, b Key) int
	advance func() // brings the world up to the present, under its lock
	mu      *sync.Mutex

	rows     map[Key]Row
	past     []Digest
	forgets  bool // replaced versions are gone at once
	versions int  // 0 for a side that shows none

	longest, sent int // the most rows that one call has read, and all digests that it has returned
}

func hash(text string) int64 {
	digest := sha256.Sum256([]byte(text))
	return int64(binary.BigEndian.Uint64(digest[:]) >> 1)
}

func bucketOf(key Key, buckets int) int { return int(hash(string(key)) % int64(buckets)) }

// put deletes the key if the value is empty.
func (t *table) put(key Key, value string) {
	if delete(t.rows, key); value == "" {
		return
	}
	row := Row{Digest{Key: key, Checksum: hash(string(key) + "=" + value)}, []*string{&value}}
	if t.versions > 0 {
		t.versions++
		row.Version = fmt.Sprint(t.versions)
	}
	if t.rows[key] = row; !t.forgets {
		t.past = append(t.past, row.Digest)
	}
}

func (t *table) enter() (leave func()) {
	time.Sleep(time.Millisecond)
	t.mu.Lock()
	t.advance()
	return t.mu.Unlock
}

func (t *table) within(r Range) []Key {
	return slices.DeleteFunc(slices.Collect(maps.Keys(t.rows)), func(key Key) bool {
		return r.After != "" && t.order(key, r.After) <= 0 || r.UpTo != "" && t.order(key, r.UpTo) > 0
	})
}

func (t *table) Cut(_ context.Context, r Range, n int) (Key, error) {
	defer t.enter()()
	if keys := t.within(r); len(keys) >= n {
		slices.SortFunc(keys, t.order)
		return keys[n-1], nil
	}
	return "", nil
}

func (t *table) Sums(_ context.Context, r Range, buckets int) ([]Sum, error) {
	defer t.enter()()
	sums, keys := make([]Sum, buckets), t.within(r)
	for _, key := range keys {
		sum := &sums[bucketOf(key, buckets)]
		*sum = Sum{sum.Rows + 1, sum.Checksums + uint64(t.rows[key].Checksum)}
	}
	t.longest = max(t.longest, len(keys))
	return sums, nil
}

func (t *table) List(_ context.Context, r Range, buckets int, chosen []int) (list []Digest, _ error) {
	defer t.enter()()
	keys := t.within(r)
	for _, key := range keys {
		if _, ok := slices.BinarySearch(chosen, bucketOf(key, buckets)); ok {
			list = append(list, t.rows[key].Digest)
		}
	}
	t.longest, t.sent = max(t.longest, len(keys)), t.sent+len(list)
	return list, nil
}

func (t *table) Rows(_ context.Context, keys []Key) (rows []Row, _ error) {
	defer t.enter()()
	for _, key := range keys {
		if row, ok := t.rows[key]; ok {
			rows = append(rows, row)
		}
	}
	t.sent += len(rows)
	return rows, nil
}

func (t *table) Digests(ctx context.Context, keys []Key) (list []Digest, _ error) {
	rows, err := t.Rows(ctx, keys)
	for _, row := range rows {
		list = append(list, row.Digest)
	}
	return list, err
}

func (t *table) Past(_ context.Context, wanted []Digest) ([]Digest, error) {
	defer t.enter()()
	return slices.DeleteFunc(slices.Clone(t.past), func(d Digest) bool { return !slices.Contains(wanted, d) }), nil
}

// A world is a source that is written each millisecond, and a copy that follows it after a delay of which CatchUp knows
// nothing, as behind a connector.
type world struct {
	*table // the copy
	source *table

	delay   time.Duration
	writes  func() (Key, string) // nil for none
	loses   Key                  // whose changes never arrive
	stalled bool                 // no change arrives, and CatchUp knows
	now     time.Time
	queue   []change
}

type change struct {
	arrives time.Time
	key     Key
	value   string
}

// backwards is an order that has nothing in common with that of bytes.
func backwards(a, b Key) int {
	for i := 1; i <= min(len(a), len(b)); i++ {
		if order := cmp.Compare(a[len(a)-i], b[len(b)-i]); order != 0 {
			return order
		}
	}
	return len(a) - len(b)
}

func keyOf(n int) Key { return Key(fmt.Sprint(n)) }

// newWorld has the even keys below twice the rows.
func newWorld(rows int, sameOrder bool) (*world, *Comparison) {
	w, mu := &world{now: time.Now()}, new(sync.Mutex)
	w.table = &table{order: cmp.Compare[Key], advance: w.catchUpWithClock, mu: mu, rows: map[Key]Row{}}
	w.source = &table{order: cmp.Compare[Key], advance: w.catchUpWithClock, mu: mu, rows: map[Key]Row{}, versions: 1, forgets: true}
	if !sameOrder {
		w.source.order = backwards
	}
	for i := range rows {
		w.source.put(keyOf(2*i), "first")
		w.put(keyOf(2*i), "first")
	}
	return w, &Comparison{
		Source: w.source, Copy: w, SameOrder: sameOrder, RangeRows: 100, Concurrency: 3, Settle: time.Second, Patience: 4 * time.Second, Most: 100_000,
		Explain: func(source, copied Row) []Cell {
			if strings.EqualFold(*source.Values[0], *copied.Values[0]) {
				return nil
			}
			return []Cell{{"value", *source.Values[0], *copied.Values[0]}}
		},
	}
}

func (w *world) catchUpWithClock() {
	for ; w.writes != nil && w.now.Before(time.Now()); w.now = w.now.Add(time.Millisecond) {
		key, value := w.writes()
		if w.source.put(key, value); key != w.loses {
			w.queue = append(w.queue, change{w.now.Add(w.delay), key, value})
		}
	}
	for ; len(w.queue) > 0 && !w.stalled && !w.queue[0].arrives.After(time.Now()); w.queue = w.queue[1:] {
		w.put(w.queue[0].key, w.queue[0].value)
	}
}

func (w *world) CatchUp(context.Context) (bool, error) {
	defer w.enter()()
	return !w.stalled, nil
}
