package join

import (
	"math"
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/memory"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// none stands where a build row or a key's number would, if there is no match. It is what 0 - 1 gives.
const none = math.MaxUint32

const purpose = "joining"

// A side is where a column comes from.
type side uint8

const (
	probeSide side = iota
	buildSide
	markSide
)

// A source is a column of one side.
type source struct {
	side   side
	column int
}

// A Join is a plan's join, seen as a build side and a probe side.
type Join struct {
	// BuildInput and ProbeInput are the node's inputs.
	BuildInput, ProbeInput plan.Node

	node    *plan.Join
	account *memory.Account
	types   [2][]vector.Type // by side
	// exprs are the operands of each side: the node's keys, then those of a Test of equalities, or else Nearest's.
	exprs      [2][]expr.Expr
	equalities int       // how many of them are the Test's
	inequality bool      // the build side has one more: that of a sole inequality
	pairTest   expr.Expr // the Test, unless its one equality says it all
	bounds     []bound

	pair    []source // what each place of a Condition reads
	outputs []source
	stored  []bool // the build columns that something reads
}

// New prepares a join. All that it comes to hold stays charged until the caller closes the account.
func New(n *plan.Join, account *memory.Account) *Join {
	j := &Join{node: n, account: account, ProbeInput: n.Left, BuildInput: n.Right, pairTest: n.Test}
	left, right := probeSide, buildSide
	if n.BuildLeft {
		j.ProbeInput, j.BuildInput, left, right = n.Right, n.Left, buildSide, probeSide
	}
	j.types[left], j.types[right] = n.Left.Types(), n.Right.Types()
	for _, s := range []side{left, right} {
		for column := range j.types[s] {
			j.pair = append(j.pair, source{s, column})
		}
	}

	equalities := equalitiesOf(n.Test, len(j.types[left]))
	if j.equalities = len(equalities); j.equalities == 1 {
		j.pairTest = nil
	}
	operands := slices.Concat(n.Keys, equalities)
	if n.Nearest != nil {
		operands = append(operands, plan.JoinKey{Left: n.Nearest.Left, Right: n.Nearest.Right})
	}
	for _, both := range operands {
		j.exprs[left], j.exprs[right] = append(j.exprs[left], both.Left), append(j.exprs[right], both.Right)
	}

	// Only a column is sure not to fail in rows that no probe row would have reached.
	if operand, ok := soleInequality(n, len(j.types[left])).(*expr.Ref); ok && j.onlyAsks() {
		j.exprs[buildSide], j.inequality = append(j.exprs[buildSide], operand), true
	}
	j.bounds = j.findBounds(left, right)

	if j.outputs = j.pair; j.onlyAsks() {
		j.outputs = slices.Clone(j.pair[:len(j.types[left])])
	}
	if n.Kind == plan.Mark {
		j.outputs = append(j.outputs, source{side: markSide})
	}
	if row := j.outputs; n.Output != nil {
		j.outputs = make([]source, len(n.Output))
		for i, place := range n.Output {
			j.outputs[i] = row[place]
		}
	}
	j.stored = make([]bool, len(j.types[buildSide]))
	for _, s := range slices.Concat(j.outputs, j.sourcesOf(n.Condition), j.sourcesOf(j.pairTest)) {
		if s.side == buildSide {
			j.stored[s.column] = true
		}
	}
	return j
}

// sourcesOf returns the columns that an expression over pairs reads. The expression may be nil.
func (j *Join) sourcesOf(e expr.Expr) (sources []source) {
	if e != nil {
		for _, place := range expr.Refs(e) {
			sources = append(sources, j.pair[place])
		}
	}
	return sources
}

// onlyAsks reports whether the join asks if a left row has a match, and gives no pairs.
func (j *Join) onlyAsks() bool { return !j.node.Kind.ShowsRight() }

// keepsUnmatched reports whether a side's rows come out when they have no match.
func (j *Join) keepsUnmatched(s side) bool {
	isLeft := (s == buildSide) == j.node.BuildLeft
	switch j.node.Kind {
	case plan.Inner, plan.Semi:
		return false
	case plan.Full:
		return true
	case plan.Right:
		return !isLeft
	}
	return isLeft
}

// NeedsMatch reports whether a probe row that has no match leaves no trace, so that it need not be read at all.
func (j *Join) NeedsMatch() bool { return !j.keepsUnmatched(probeSide) }

// Finishes reports whether build rows come out after the last probe.
func (j *Join) Finishes() bool {
	return j.keepsUnmatched(buildSide) || j.onlyAsks() && j.node.BuildLeft
}

// needsRows reports whether it matters which build rows have a key, or only that some do.
func (j *Join) needsRows() bool {
	return !j.onlyAsks() || j.node.BuildLeft || j.node.Condition != nil || j.pairTest != nil
}

// operands computes one side's operands for one goroutine.
type operands struct {
	evaluators []*expr.Evaluator
	values     []*vector.Vector
}

func (j *Join) newOperands(exprs []expr.Expr) operands {
	o := operands{values: make([]*vector.Vector, len(exprs))}
	for _, e := range exprs {
		o.evaluators = append(o.evaluators, expr.NewEvaluator(e).Within(j.account.Meter()))
	}
	return o
}

// of returns a column for each operand, lent until the next call.
func (o *operands) of(in *vector.Batch) ([]*vector.Vector, error) {
	for i, evaluator := range o.evaluators {
		var faults []expr.Fault
		if o.values[i], faults = evaluator.Eval(in); len(faults) > 0 {
			return nil, faults[0].Err
		}
	}
	return o.values, nil
}
