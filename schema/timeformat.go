package schema

import (
	"time"

	"github.com/gamay-db/gamay/internal/vector"
)

// A TimeFormat relates the values of a time column to instants. The zero value relates none.
type TimeFormat struct {
	// BoundaryLag is how far a hybrid table's boundary lies before the newest time of its offline half.
	BoundaryLag time.Duration
}

// Cutoff returns the column's value for an instant, rounded down. It reports false if the column's values do not
// order as their instants do.
func (f TimeFormat) Cutoff(t time.Time) (vector.Value, bool) { return vector.Value{}, false }

// Before returns the value that lies d before x, and reports false where Cutoff does or x is no time.
func (f TimeFormat) Before(x vector.Value, d time.Duration) (vector.Value, bool) {
	return vector.Value{}, false
}
