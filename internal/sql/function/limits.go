package function

import (
	"errors"
	"fmt"

	"github.com/gamay-db/gamay/internal/vector"
)

const (
	// longestText bounds one result, so that a few bytes of SQL cannot ask for gigabytes.
	longestText = 64 << 20
	// MostBatchText bounds the results of one batch together.
	MostBatchText = 8 * longestText
)

var (
	// ErrTooLarge is the cause of faults that come from a limit on size, not from the value of a row.
	ErrTooLarge = errors.New("the result is too large")
	// ErrBatchTooLarge is the ErrTooLarge of rows that go past MostBatchText.
	ErrBatchTooLarge = fmt.Errorf("%w: the limit for one batch of rows is 512 MiB", ErrTooLarge)

	errTextTooLong = fmt.Errorf("%w: the limit for one value is 64 MiB", ErrTooLarge)
)

// Bulk returns the bytes that rows from:to of a flat vector count against the limits: those of text and of lists.
func Bulk(v *vector.Vector, from, to int) int {
	const perElement = 8
	switch v.Type.Class() {
	case vector.TextClass:
		return int(v.Offsets[to] - v.Offsets[from])
	case vector.ListClass:
		from, to = int(v.Offsets[from]), int(v.Offsets[to])
		return perElement*(to-from) + Bulk(v.Elems, from, to)
	}
	return 0
}
