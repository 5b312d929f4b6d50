package scan

import (
	"math"
	"sync"

	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/vector"
)

// A Cutoff is the value of a scan's Top column past which rows can no longer be among the sort's first.
// The sort tightens it as it learns more, and every core's scanner reads it. The zero value cuts nothing.
type Cutoff struct {
	// Rows is how many the sort takes in one goroutine before it tightens the cutoff, or 0 if that is unknown.
	Rows int64

	mu    sync.Mutex
	value vector.Value
	known bool
}

// Tighten records that enough rows sort no later than x does under key.
func (c *Cutoff) Tighten(x vector.Value, key plan.SortKey) {
	if x.Null && !key.NullsFirst || math.IsNaN(x.Float) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.known || x.Null || !c.value.Null && (x.Compare(c.value) > 0) == key.Desc {
		c.value, c.known = x, true
	}
}

// onlyNulls is what is wanted once nulls, sorting first, fill the bound by themselves.
var onlyNulls = &plan.Range{}

// wanted returns the values that can still make the cut, ties included, or nil for all.
func (c *Cutoff) wanted(key *plan.SortKey) *plan.Range {
	c.mu.Lock()
	defer c.mu.Unlock()
	open := vector.NullValue(c.value.Type)
	switch {
	case !c.known:
		return nil
	case c.value.Null:
		return onlyNulls
	case key.Desc:
		return &plan.Range{Least: c.value, Most: open}
	}
	return &plan.Range{Least: open, Most: c.value}
}
