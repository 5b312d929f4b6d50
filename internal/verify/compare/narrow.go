package compare

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/gamay-db/gamay/internal/bug"
)

// The numbers of buckets are prime, so that a side may take the remainder of keys that go up in even steps.
const (
	rangeBuckets = 127  // for one range
	tableBuckets = 1021 // for a table that is compared as a whole
	heldRanges   = 4    // the rows of so many ranges may be listed into memory at once
	lookupKeys   = 1000 // in one statement
)

func (r *run) narrow(ctx context.Context) error {
	if !r.SameOrder {
		return r.compareRange(ctx, Range{}, tableBuckets)
	}
	return r.eachPiece(ctx, r.Source, Range{}, func(ctx context.Context, piece Range) error {
		return r.compareRange(ctx, piece, rangeBuckets)
	})
}

// eachPiece cuts a range by the rows that a side has, so skewed keys make no difference. The pieces cover all of it.
func (r *run) eachPiece(ctx context.Context, side Side, whole Range, visit func(context.Context, Range) error) error {
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.SetLimit(r.Concurrency + 1)
	tasks.Go(func() (err error) {
		defer bug.Contain(&err)
		for rest := whole; ctx.Err() == nil; {
			cut, err := side.Cut(ctx, rest, r.RangeRows)
			if err != nil {
				return err
			}
			piece := rest
			if cut != "" {
				piece.UpTo, rest.After = cut, cut
			}
			tasks.Go(func() (err error) {
				defer bug.Contain(&err)
				return visit(ctx, piece)
			})
			if cut == "" {
				return nil
			}
		}
		return ctx.Err()
	})
	return tasks.Wait()
}

// eachOfSource visits a range that both sides know, in as many pieces as keep the source's statements short.
func (r *run) eachOfSource(ctx context.Context, shared Range, visit func(context.Context, Range) error) error {
	if r.SameOrder {
		return visit(ctx, shared)
	}
	return r.eachPiece(ctx, r.Source, shared, visit)
}

func (r *run) compareRange(ctx context.Context, shared Range, buckets int) error {
	source, err := r.sumSource(ctx, shared, buckets)
	if err != nil {
		return err
	}
	copied, err := r.Copy.Sums(ctx, shared, buckets)
	if err != nil {
		return err
	}
	s, listed := selection{Range: shared, buckets: buckets}, int64(0)
	r.mu.Lock()
	for i := range buckets {
		if r.result.CopyRows += copied[i].Rows; source[i] != copied[i] {
			s.chosen, listed = append(s.chosen, i), listed+source[i].Rows+copied[i].Rows
		}
	}
	r.mu.Unlock()
	switch {
	case listed == 0:
		return nil
	case listed <= heldRanges*int64(r.RangeRows):
		return r.matchLists(ctx, s)
	}
	return r.lookUpLists(ctx, s)
}

func (r *run) sumSource(ctx context.Context, shared Range, buckets int) ([]Sum, error) {
	total := make([]Sum, buckets)
	return total, r.eachOfSource(ctx, shared, func(ctx context.Context, piece Range) error {
		sums, err := r.Source.Sums(ctx, piece, buckets)
		r.mu.Lock()
		defer r.mu.Unlock()
		for i, sum := range sums {
			total[i] = Sum{total[i].Rows + sum.Rows, total[i].Checksums + sum.Checksums}
			r.result.SourceRows += sum.Rows
		}
		if r.Progress != nil {
			r.Progress(r.result.SourceRows)
		}
		return err
	})
}

// A selection is the buckets of a range that differ.
type selection struct {
	Range
	buckets int
	chosen  []int
}

// matchLists holds both sides' rows against each other.
func (r *run) matchLists(ctx context.Context, s selection) error {
	var mu sync.Mutex
	var sourceList []Digest
	if err := r.eachOfSource(ctx, s.Range, func(ctx context.Context, piece Range) error {
		listed, err := r.Source.List(ctx, piece, s.buckets, s.chosen)
		mu.Lock()
		defer mu.Unlock()
		sourceList = append(sourceList, listed...)
		return err
	}); err != nil {
		return err
	}
	copyList, err := r.Copy.List(ctx, s.Range, s.buckets, s.chosen)
	if err != nil {
		return err
	}
	return r.suspect(ctx, append(r.unmatched(sourceList, byKey(copyList)), r.extra(copyList, byKey(sourceList))...))
}

// lookUpLists is matchLists for more rows than can be held: each side lists a piece, and the other looks those keys up.
func (r *run) lookUpLists(ctx context.Context, s selection) error {
	against := func(side, other Side, pick func([]Digest, map[Key]Digest) []Key) func(context.Context, Range) error {
		return func(ctx context.Context, piece Range) error {
			listed, err := side.List(ctx, piece, s.buckets, s.chosen)
			if err != nil {
				return err
			}
			keys := make([]Key, len(listed))
			for i, d := range listed {
				keys[i] = d.Key
			}
			found, err := lookUp(ctx, other.Digests, keys)
			if err != nil {
				return err
			}
			return r.suspect(ctx, pick(listed, byKey(found)))
		}
	}
	if err := r.eachOfSource(ctx, s.Range, against(r.Source, r.Copy, r.unmatched)); err != nil {
		return err
	}
	return r.eachPiece(ctx, r.Copy, s.Range, against(r.Copy, r.Source, r.extra))
}

// unmatched returns the keys of the source's rows that the copy lacks or has otherwise.
func (r *run) unmatched(source []Digest, copied map[Key]Digest) (keys []Key) {
	for _, d := range source {
		if other := stateOf(copied, d.Key); other.Checksum != d.Checksum && !r.excuses(d, other) {
			keys = append(keys, d.Key)
		}
	}
	return keys
}

// extra returns the keys of the copy's rows that the source lacks.
func (r *run) extra(copied []Digest, source map[Key]Digest) (keys []Key) {
	for _, d := range copied {
		if other := stateOf(source, d.Key); other.Checksum == absent && !r.excuses(other, d) {
			keys = append(keys, d.Key)
		}
	}
	return keys
}

func lookUp[K Key | Digest](ctx context.Context, read func(context.Context, []K) ([]Digest, error), keys []K) (all []Digest, err error) {
	for some := range slices.Chunk(keys, lookupKeys) {
		found, err := read(ctx, some)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}
