package bind

import (
	"slices"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// bindSets sets the grouping sets. places has the place among the keys of each expression of GROUP BY.
func (g *grouping) bindSets(sets [][]int, places []int, at sql.Span) error {
	bound := make([][]int, len(sets))
	for i, set := range sets {
		for _, written := range set {
			bound[i] = append(bound[i], places[written])
		}
		slices.Sort(bound[i])
		bound[i] = slices.Compact(bound[i])
	}
	if len(bound) == 1 && len(bound[0]) == len(g.node.Keys) {
		return nil // an ordinary GROUP BY
	}
	for k := range g.node.Keys {
		// Its rows are repeated for each element, so a set without it would count them several times.
		if g.isSplit(k) && slices.ContainsFunc(bound, func(set []int) bool { return !slices.Contains(set, k) }) {
			return sql.Errorf(sql.Invalid, at, "the multi-value key %s must be in every grouping set; UNNEST it to count its elements", g.columns[k].Name)
		}
	}
	g.node.Sets, g.node.Keys = bound, append(g.node.Keys, &expr.Const{Value: vector.Value{Type: vector.Int}})
	g.columns = append(g.columns, g.from.columns.New("groupingSet", vector.Int))
	return nil
}

func isGroupingCall(call *sql.Call) bool {
	name := sql.CanonicalName(call.Name)
	return call.Over == nil && (name == "grouping" || name == "groupingid")
}

// groupingCall binds GROUPING(...), as a look-up by the number of the row's set. It returns nil for any other call.
func (g *grouping) groupingCall(call *sql.Call, list *selectList) (expr.Expr, error) {
	const mostKeys = 63
	if !isGroupingCall(call) {
		return nil, nil
	} else if len(call.Args) == 0 || len(call.Args) > mostKeys || call.Distinct || call.Filter != nil || call.OrderBy != nil {
		return nil, sql.Errorf(sql.Invalid, call.Span(), "GROUPING takes 1 to %d keys of GROUP BY, and nothing else", mostKeys)
	}
	masks := slices.Repeat([]vector.Value{{Type: vector.Long}}, len(g.node.Sets))
	for _, arg := range call.Args {
		key, err := g.namedKey(arg, list)
		if err != nil {
			return nil, err
		}
		for i, set := range g.node.Sets {
			if masks[i].Int *= 2; !slices.Contains(set, key) {
				masks[i].Int++
			}
		}
	}
	if g.node.Sets == nil {
		return &expr.Const{Value: vector.Value{Type: vector.Long}}, nil
	}
	o := g.from.newOperands(call.Span())
	place := o.call(sql.OpPlus, o.of(g.columns[len(g.node.Keys)-1]), o.of(&expr.Const{Value: vector.Value{Type: vector.Int, Int: 1}}))
	return o.Bind(o.call("item", o.of(&expr.Const{Value: vector.Value{Type: vector.ListOf(vector.Long), Elems: masks}}), place))
}

// namedKey returns the place of the key that an argument of GROUPING is, or is the alias of.
func (g *grouping) namedKey(arg sql.Expr, list *selectList) (int, error) {
	key, _ := g.keyOf(arg)
	if name, isName := arg.(*sql.Column); isName && key < 0 && list.aliased(name) >= 0 {
		aliased, err := list.expand(list.aliased(name), name)
		if err != nil {
			return 0, err
		}
		key, _ = g.keyOf(aliased)
	}
	if key < 0 {
		return 0, sql.Errorf(sql.Invalid, arg.Span(), "an argument of GROUPING must be a key of GROUP BY")
	}
	return key, nil
}
