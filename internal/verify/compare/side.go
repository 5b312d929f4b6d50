package compare

import "context"

// A Key is a row's primary key, as a text that both sides spell alike. It is never empty.
type Key string

// A Range is the keys after one and up to another, in the order of the side that is asked. An empty key is no bound.
type Range struct{ After, UpTo Key }

// A Sum stands for the rows in a bucket. Its key alone chooses a row's bucket, so that a row which is
// rewritten between being summed and being listed is still there.
type Sum struct {
	Rows      int64
	Checksums uint64 // added up, with overflow
}

// A Digest stands for one row.
type Digest struct {
	Key      Key
	Checksum int64  // of all compared columns, the key included; never negative
	Version  string // changes with every write, on a side that can tell
}

// A Row is a digest and the values that it stands for. A nil value is NULL.
type Row struct {
	Digest
	Values []*string
}

// A Side is one of the two tables. Each call is one short statement, and several may run at once.
type Side interface {
	// Cut returns the key of a range's nth row, counted from 1, or none if it has fewer.
	Cut(ctx context.Context, r Range, n int) (Key, error)
	// Sums returns the sum of each of so many buckets.
	Sums(ctx context.Context, r Range, buckets int) ([]Sum, error)
	// List returns the rows of a range that fall in some of so many buckets.
	List(ctx context.Context, r Range, buckets int, chosen []int) ([]Digest, error)
	// Digests returns those of the keys that the side has.
	Digests(ctx context.Context, keys []Key) ([]Digest, error)
	// Rows is Digests with the values.
	Rows(ctx context.Context, keys []Key) ([]Row, error)
}

// A Copy is the side that follows the other.
type Copy interface {
	Side
	// Past returns those of some versions that it still stores, though they may have been replaced.
	Past(ctx context.Context, wanted []Digest) ([]Digest, error)
	// CatchUp waits for the changes that the source had made at the call. It reports false if some are known to be
	// still on their way.
	CatchUp(ctx context.Context) (bool, error)
}

func byKey(digests []Digest) map[Key]Digest {
	found := make(map[Key]Digest, len(digests))
	for _, d := range digests {
		found[d.Key] = d
	}
	return found
}

// absent is the Checksum of a key without a row.
const absent = -1

// stateOf returns a key's digest, even if it has no row.
func stateOf(found map[Key]Digest, key Key) Digest {
	if d, ok := found[key]; ok {
		return d
	}
	return Digest{Key: key, Checksum: absent}
}
