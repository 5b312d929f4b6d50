package plan

import (
	"context"

	"github.com/RoaringBitmap/roaring"
)

// A rewrite is one step of the optimizer. It returns what should stand in place of a tree, which it may change.
type rewrite struct {
	name  string
	apply func(*optimizer, Node) Node // nil for prune, which takes the whole plan at once
	// joins says that it has nothing to do in a plan without a join.
	joins bool
	// makesStrays says that it may set Aggregate.HasStrays.
	makesStrays bool
}

// rewrites run in this order. Each is in the file of its name.
var rewrites = []rewrite{
	{name: "push filters", apply: (*optimizer).pushFilters},
	{name: "carry constants", apply: (*optimizer).carryConstants, joins: true},
	{name: "prune", joins: true}, // an unread join or projection would get in the way of what follows
	{name: "order joins", apply: (*optimizer).orderJoins, joins: true},
	{name: "aggregate early", apply: (*optimizer).aggregateEarly, joins: true, makesStrays: true},
	{name: "dependent keys", apply: (*optimizer).dropDependentKeys},
	{name: "group distinct", apply: (*optimizer).groupDistinct},
	{name: "bound sorts", apply: (*optimizer).boundSorts},
	{name: "bound ranks", apply: (*optimizer).boundRanks},
	{name: "build sides", apply: (*optimizer).chooseBuildSides, joins: true},
	{name: "join keys", apply: (*optimizer).findJoinKeys, joins: true},
	{name: "best first", apply: (*optimizer).scanBestFirst},
	{name: "extract JSON", apply: (*optimizer).extractJSON},
}

// An optimizer holds what the rewrites of one plan know about it. While they run, the tree is numbered: see number.go.
type optimizer struct {
	ctx        context.Context
	statistics func(table string) *Statistics
	hasJoin    bool

	columns []column
	defines map[Node][]int     // the columns that a node adds to its input's, or produces in their stead
	united  map[*Union][][]int // each operand's columns, in the order of the union's own
	shared  []*Shared          // each after those that it reads
	results map[*Shared][]int
	reads   []int // how often each column is read, as prune counted

	// These are worked out on demand, and forgotten between rewrites.
	visible map[Node]*roaring.Bitmap
	sizes   map[Node]size
	tables  map[string]*Statistics
}

// Optimize returns a tree that gives the same rows as root, sooner. It leaves root as it is.
// It asks for a table's statistics, which may be nil, only if the plan has a join.
func Optimize(ctx context.Context, root Node, statistics func(table string) *Statistics) (Node, error) {
	return optimize(ctx, root, statistics, rewrites)
}

func optimize(ctx context.Context, plain Node, statistics func(string) *Statistics, steps []rewrite) (Node, error) {
	o := &optimizer{ctx: ctx, statistics: statistics, defines: map[Node][]int{}}
	root, wanted := o.number(plain)
	for _, step := range steps {
		if step.joins && !o.hasJoin {
			continue
		}
		if o.visible, o.sizes = nil, nil; step.apply == nil {
			root = o.prune(root, wanted)
			continue
		}
		for _, shared := range o.shared {
			shared.Input = step.apply(o, shared.Input)
		}
		if root = step.apply(o, root); o.stopped() {
			return nil, context.Cause(ctx)
		}
	}
	o.visible = nil
	return o.layOut(o.prune(root, wanted), wanted), context.Cause(ctx)
}

// stopped tells a rewrite to give up. It need only leave a tree that can be walked, since the plan is then dropped.
func (o *optimizer) stopped() bool { return o.ctx.Err() != nil }

// bottomUp replaces each node, after its inputs, by what change makes of it.
func (o *optimizer) bottomUp(n Node, change func(Node) Node) Node {
	for _, input := range n.Inputs() {
		*input = o.bottomUp(*input, change)
	}
	if o.stopped() {
		return n
	}
	return change(n)
}

// each calls visit with every node of one kind, before its inputs. Unlike Walk it stays out of a Shared.
func each[T Node](o *optimizer, n Node, visit func(T)) {
	if o.stopped() {
		return
	}
	if node, ok := n.(T); ok {
		visit(node)
	}
	for _, input := range n.Inputs() {
		each(o, *input, visit)
	}
}
