package window

import (
	"github.com/gamay-db/gamay/internal/query/internal/aggregate"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

// A Call is one function over a window.
type Call struct {
	Name string // as declared
	// Args has every column that the call reads: its arguments, and last its FILTER if it is Filtered.
	Args     []int
	Filtered bool
	Result   vector.Type
	Span     sql.Span

	// Aggregate is nil for the functions that this package declares.
	Aggregate *aggregate.Call
	// N is the constant argument: ntile's count, nth_value's position, or the offset of lag and lead.
	N int64
	// Default, if set, is the default of lag or lead. One that is not constant is a second argument.
	Default     *vector.Value
	IgnoreNulls bool
	Frame       Frame // only for calls that read one
}

// A Frame is the rows around the current one that a call reads.
type Frame struct {
	Unit     sql.FrameUnit
	From, To Bound
	Exclude  sql.Exclusion
}

// A Bound is one end of a frame.
type Bound struct {
	Kind sql.BoundKind
	// Offset is not negative. It is a LONG, except in a RANGE over floating-point numbers or decimals, where it is of
	// their class. Over timestamps it counts microseconds.
	Offset vector.Value
}

var (
	// DefaultFrame reaches to the current row's last peer.
	DefaultFrame = Frame{Unit: sql.Range, To: Bound{Kind: sql.CurrentRow}}
	// WholeFrame is the whole partition.
	WholeFrame = Frame{Unit: sql.Rows, To: Bound{Kind: sql.UnboundedFollowing}}
)

// HasOffset reports whether the bound lies at some distance from the current row.
func (b Bound) HasOffset() bool { return b.Kind == sql.Preceding || b.Kind == sql.Following }

func (f Frame) isWhole() bool { return f.onlyGrows() && f.To.Kind == sql.UnboundedFollowing }

func (f Frame) onlyGrows() bool {
	return f.From.Kind == sql.UnboundedPreceding && f.Exclude == sql.ExcludeNone
}

func (c Call) readsFrame() bool { return c.Aggregate != nil || Lookup(c.Name).Framed }

// IgnoresPeers reports whether the call would be as right if further keys ordered the rows that tie.
func (c Call) IgnoresPeers() bool {
	if c.readsFrame() {
		return c.Frame.isWhole() || c.Frame.Unit == sql.Rows && c.Frame.Exclude <= sql.ExcludeCurrentRow
	}
	return !Lookup(c.Name).readsPeers
}

// OnlyCounts reports whether the call needs to know of other rows, its peers apart, only how many there are.
// A partition may then be evaluated in parts.
func (c Call) OnlyCounts() bool { return c.Aggregate == nil && Lookup(c.Name).onlyCounts }

// IsTotal reports whether the call is an aggregate of the whole partition.
func (c Call) IsTotal() bool { return c.Aggregate != nil && c.Frame.isWhole() }

// arguments returns Args without the filter.
func (c Call) arguments() []int {
	if c.Filtered {
		return c.Args[:len(c.Args)-1]
	}
	return c.Args
}
