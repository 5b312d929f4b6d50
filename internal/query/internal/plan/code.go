package plan

import (
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/aggregate"
	"github.com/gamay-db/gamay/internal/query/internal/window"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/sql/wire"
)

// kinds are numbered by their places, so a new one goes last. A Gather never travels: its input does.
var kinds = []wire.Kind[Node]{
	wire.KindOf[Node, Scan](), wire.KindOf[Node, Filter](), wire.KindOf[Node, Project](), wire.KindOf[Node, Sort](),
	wire.KindOf[Node, Limit](), wire.KindOf[Node, Aggregate](), wire.KindOf[Node, Join](), wire.KindOf[Node, Window](),
	wire.KindOf[Node, Values](), wire.KindOf[Node, Union](), wire.KindOf[Node, Reread](), wire.KindOf[Node, Unnest](),
	wire.KindOf[Node, Broadcast](),
}

// A Coder writes or reads the trees of one message. What only EXPLAIN needs is left out.
type Coder struct {
	*wire.Coder
	scans   []*Scan
	shared  wire.Identities[Shared]
	tables  wire.Identities[schema.Definition]
	columns wire.Identities[schema.Column]
}

// Node codes a tree.
func (c *Coder) Node(n *Node) {
	if wire.OneOf(c.Coder, n, kinds) {
		c.Nested(func() { c.fields(*n) })
	}
}

// input codes a tree, and returns the coder for what reads its columns.
func (c *Coder) input(n *Node) expr.Coder {
	if c.Node(n); c.Failed() {
		return c.over(0)
	}
	return c.over(len((*n).Types()))
}

func (c *Coder) over(columns int) expr.Coder { return expr.Coder{Coder: c.Coder, Columns: columns} }

func (c *Coder) fields(n Node) {
	switch n := n.(type) {
	case *Scan:
		c.scan(n)
	case *Filter:
		c.input(&n.Input).Expr(&n.Condition)
	case *Project:
		c.input(&n.Input).Exprs(&n.Exprs)
	case *Sort:
		c.sort(n)
	case *Limit:
		c.Node(&n.Input)
		c.Int64(&n.Offset)
		c.Int64(&n.Count)
		c.Check(n.Offset >= 0 && n.Count >= Unlimited, "a limit is negative")
	case *Aggregate:
		c.aggregate(n)
	case *Join:
		c.join(n)
	case *Window:
		c.window(n)
	case *Values:
		wire.Pointer(c.Coder, &n.Rows, c.Batch)
	case *Broadcast:
		wire.Pointer(c.Coder, &n.Rows, c.Batch)
	case *Union:
		wire.List(c.Coder, &n.Operands, c.Node)
		c.Check(len(n.Operands) > 0, "a union has no operand")
	case *Reread:
		c.shared.Code(c.Coder, &n.Of, func(shared *Shared) {
			if c.Node(&shared.Input); c.Reading() && !c.Failed() {
				shared.Settle()
			}
		})
	case *Unnest:
		c.input(&n.Input).Exprs(&n.Lists)
		c.Bool(&n.Ordinality)
		c.Bool(&n.KeepEmpty)
	}
}

func (c *Coder) places(list *[]int, length int) {
	wire.List(c.Coder, list, func(place *int) { c.Place(place, length) })
}

func (c *Coder) sortKey(columns int) func(*SortKey) {
	return func(key *SortKey) {
		c.Place(&key.Column, columns)
		c.Bool(&key.Desc)
		c.Bool(&key.NullsFirst)
	}
}

func (c *Coder) sort(n *Sort) {
	wire.List(c.Coder, &n.Keys, c.sortKey(c.input(&n.Input).Columns))
	c.Int64(&n.Count)
	c.Check(n.Count >= Unlimited, "a sort keeps a negative number of rows")
	// A rewrite may have dropped the feeder since, as it does a join's side that nothing reads.
	if feeder := slices.Index(c.scans, n.Feeder); c.Is(feeder >= 0) {
		if c.Place(&feeder, len(c.scans)); c.Reading() && !c.Failed() {
			n.Feeder = c.scans[feeder]
		}
	}
}

func (c *Coder) aggregate(n *Aggregate) {
	input := c.input(&n.Input)
	wire.Enum(c.Coder, &n.Stage, Partial) // a Final one is the broker's
	input.Exprs(&n.Keys)
	wire.List(c.Coder, &n.Calls, func(call *Call) {
		call.Code(c.Coder)
		c.Span(&call.Span)
		input.Exprs(&call.Args)
		input.OptionalExpr(&call.Filter)
		c.Check(len(call.Args) == len(call.ArgTypes), "an aggregate has the wrong number of arguments")
	})
	wire.List(c.Coder, &n.Sets, func(set *[]int) { c.places(set, len(n.Keys)-1) })
}

func (c *Coder) join(n *Join) {
	left, right := c.input(&n.Left), c.input(&n.Right)
	pair := c.over(left.Columns + right.Columns)
	wire.Enum(c.Coder, &n.Kind, Mark)
	wire.List(c.Coder, &n.Keys, func(key *JoinKey) {
		left.Expr(&key.Left)
		right.Expr(&key.Right)
		c.Bool(&key.NullsEqual)
	})
	pair.OptionalExpr(&n.Condition)
	pair.OptionalExpr(&n.Test)
	wire.Optional(c.Coder, &n.Nearest, func(near *Nearest) {
		left.Expr(&near.Left)
		right.Expr(&near.Right)
		wire.Enum(c.Coder, &near.Op, expr.Ge)
	})
	c.Bool(&n.BuildLeft)
	switch {
	case n.Kind.ShowsRight():
		c.places(&n.Output, pair.Columns)
	case n.Kind == Mark:
		c.places(&n.Output, left.Columns+1)
	default:
		c.places(&n.Output, left.Columns)
	}
	c.Int64(&n.Estimate)
	c.Span(&n.Span)
}

func (c *Coder) window(n *Window) {
	columns := c.input(&n.Input).Columns
	c.places(&n.PartitionBy, columns)
	wire.List(c.Coder, &n.OrderBy, c.sortKey(columns))
	wire.List(c.Coder, &n.Calls, func(call *WindowCall) {
		c.Text(&call.Name)
		c.places(&call.Args, columns)
		c.Bool(&call.Filtered)
		c.Type(&call.Result)
		c.Span(&call.Span)
		wire.Optional(c.Coder, &call.Aggregate, func(of *aggregate.Call) { of.Code(c.Coder) })
		c.Check(call.Aggregate != nil || window.Lookup(call.Name) != nil, "a window function is unknown")
		c.Int64(&call.N)
		wire.Optional(c.Coder, &call.Default, c.Value)
		c.Bool(&call.IgnoreNulls)
		wire.Enum(c.Coder, &call.Frame.Unit, sql.Groups)
		for _, bound := range []*window.Bound{&call.Frame.From, &call.Frame.To} {
			wire.Enum(c.Coder, &bound.Kind, sql.UnboundedFollowing)
			c.Value(&bound.Offset)
		}
		wire.Enum(c.Coder, &call.Frame.Exclude, sql.ExcludeTies)
	})
	c.Int64(&n.Keep)
}
