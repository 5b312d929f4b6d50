package expr

import (
	"math"
	"slices"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/function"
	"github.com/gamay-db/gamay/internal/vector"
)

// A special is a function that the binder turns into other nodes than a Call.
type special struct {
	name        string
	aliases     []string
	family      function.Family // Logic if empty
	usage, doc  string
	example     function.Example
	least, most int // arguments
	repeats     int // how many of them, from the first, stand in several places of the result
	bind        func(b *Binder, at sql.Span, args []term) (Expr, error)
}

const many = math.MaxInt

var specials = []*special{
	comparison(sql.OpEq, Eq, "Whether the two are equal, or NULL if either is. NaN equals itself.", "true", "eq"),
	comparison(sql.OpNe, Ne, "The opposite of `=`; also written `!=`.", "false", "neq"),
	comparison(sql.OpLt, Lt, "Text is ordered by its UTF-8 bytes, and NaN after all other numbers.", "false", "lt"),
	comparison(sql.OpLe, Le, "Less than or equal.", "true", "lte"),
	comparison(sql.OpGt, Gt, "Greater than.", "false", "gt"),
	comparison(sql.OpGe, Ge, "Greater than or equal.", "true", "gte"),
	{
		name: sql.OpBetween, usage: "x [NOT] BETWEEN low AND high", least: 3, most: 3, repeats: 1, bind: (*Binder).bindBetween,
		doc:     "Both bounds are included.",
		example: function.Example{SQL: "5 BETWEEN 1 AND 5", Want: "true"},
	},
	{
		name: sql.OpIn, usage: "x [NOT] IN (a, ...)", least: 2, most: many, repeats: 1, bind: (*Binder).bindIn,
		doc:     "Whether `x` equals any of the list. With a NULL in the list, NOT IN is never true.",
		example: function.Example{SQL: "3 NOT IN (1, 2, NULL)", Want: "NULL"},
	},
	{
		name: sql.OpAnd, usage: "a AND b", least: 2, most: many, bind: onConditions(AllOf),
		doc:     "False if either is, even if the other is NULL or cannot be computed.",
		example: function.Example{SQL: "1 % 0 = 1 AND false", Want: "false"},
	},
	{
		name: sql.OpOr, usage: "a OR b", least: 2, most: many, bind: onConditions(AnyOf),
		doc:     "True if either is, even if the other is NULL or cannot be computed.",
		example: function.Example{SQL: "NULL OR true", Want: "true"},
	},
	{
		name: sql.OpNot, usage: "NOT a", least: 1, most: 1,
		bind:    onConditions(func(args ...Expr) Expr { return negate(args[0]) }),
		doc:     "Swaps true and false, and leaves NULL.",
		example: function.Example{SQL: "NOT 1 > 2", Want: "true"},
	},
	{
		name: sql.OpIsNull, usage: "x IS NULL", least: 1, most: 1,
		bind:    func(_ *Binder, _ sql.Span, args []term) (Expr, error) { return isNull(args[0].Expr), nil },
		doc:     "Whether `x` is NULL.",
		example: function.Example{SQL: "NULL + 1 IS NULL", Want: "true"},
	},
	{
		name: sql.OpIsNotNull, usage: "x IS NOT NULL", least: 1, most: 1,
		bind:    func(_ *Binder, _ sql.Span, args []term) (Expr, error) { return negate(isNull(args[0].Expr)), nil },
		doc:     "Whether `x` has a value.",
		example: function.Example{SQL: "'' IS NOT NULL", Want: "true"},
	},
	{
		name: sql.OpIsTrue, usage: "a IS [NOT] TRUE", least: 1, most: 1,
		bind:    onConditions(func(args ...Expr) Expr { return orElse(args[0], boolean(false)) }),
		doc:     "Whether `a` is true; never NULL.",
		example: function.Example{SQL: "NULL IS TRUE", Want: "false"},
	},
	{
		name: sql.OpIsFalse, usage: "a IS [NOT] FALSE", least: 1, most: 1,
		bind:    onConditions(func(args ...Expr) Expr { return orElse(negate(args[0]), boolean(false)) }),
		doc:     "Whether `a` is false; never NULL.",
		example: function.Example{SQL: "NULL IS NOT FALSE", Want: "true"},
	},
	{
		name: sql.OpIsDistinctFrom, usage: "a IS [NOT] DISTINCT FROM b", least: 2, most: 2, repeats: 2, bind: (*Binder).bindIsDistinctFrom,
		doc:     "`<>` with NULL taken as one more value; never NULL.",
		example: function.Example{SQL: "1 IS DISTINCT FROM NULL", Want: "true"},
	},
	{
		name: "caseWhen", usage: "CASE [x] WHEN a THEN r ... [ELSE r] END", least: 2, most: many, bind: bindCaseWhen,
		doc: "The result of the first arm whose `a` is true, or equals `x`. An arm that is not taken cannot fail. " +
			"As a function it takes conditions and results in turn, and then perhaps the ELSE.",
		example: function.Example{SQL: "CASE WHEN 1 > 2 THEN 1 % 0 ELSE 7 END", Want: "7"},
	},
	{
		name: "if", aliases: []string{"iif"}, usage: "if(a, then[, else])", least: 2, most: 3, bind: bindCaseWhen,
		doc:     "A CASE with one condition.",
		example: function.Example{SQL: "if(1 > 2, 'yes', 'no')", Want: "no"},
	},
	{
		name: "typeOf", usage: "typeOf(x)", least: 1, most: 1,
		bind:    func(_ *Binder, _ sql.Span, args []term) (Expr, error) { return textConst(args[0].Type().String()), nil },
		doc:     "The name of the type of `x`, which is not computed.",
		example: function.Example{SQL: "typeOf(1 + 1)", Want: "LONG"},
	},
	{
		name: "arrayToMV", family: function.Arrays, usage: "arrayToMV(array)", least: 1, most: 1, bind: bindArrayToMV,
		doc:     "The array itself, which `GROUP BY` and `DISTINCT` then take by element. Pinot's multi-stage engine also needs it to filter by elements.",
		example: function.Example{SQL: "arrayToMV(ARRAY[1, 2]) = 2", Want: "true"},
	},
	{
		name: "coalesce", aliases: []string{"ifNull", "nvl"}, usage: "coalesce(x, ...)", least: 1, most: many,
		bind:    func(_ *Binder, at sql.Span, args []term) (Expr, error) { return choose(at, nil, args) },
		doc:     "The first argument that is not NULL.",
		example: function.Example{SQL: "coalesce(NULL, 2, 3)", Want: "2"},
	},
	{
		name: "nullIf", usage: "nullIf(a, b)", least: 2, most: 2, repeats: 1, bind: (*Binder).bindNullIf,
		doc:     "NULL if the two are equal, else `a`.",
		example: function.Example{SQL: "nullIf('', '')", Want: "NULL"},
	},
	{
		name: "now", family: function.Time, usage: "now()", bind: (*Binder).bindNow,
		doc:     "When the query started. In an ingestion transform it is the record's timestamp, so that replays agree.",
		example: function.Example{SQL: "now() > TIMESTAMP '2020-01-01 00:00:00'", Want: "true"},
	},
	{
		name: "currentTimestamp", aliases: []string{"localTimestamp"}, family: function.Time, usage: "currentTimestamp()", bind: (*Binder).bindCurrentTimestamp,
		doc:     "`CURRENT_TIMESTAMP`: `now()` as a TIMESTAMP.",
		example: function.Example{SQL: "CURRENT_TIMESTAMP = now()", Want: "true"},
	},
	{
		name: "currentDate", aliases: []string{"today", "curDate"}, family: function.Time, usage: "currentDate()", bind: (*Binder).bindCurrentDate,
		doc:     "`CURRENT_DATE`: the midnight, in UTC, before `now()`.",
		example: function.Example{SQL: "hour(currentDate())", Want: "0"},
	},
	{
		name: "ago", family: function.Time, usage: "ago(duration)", least: 1, most: 1, bind: (*Binder).bindAgo,
		doc:     "`now()` less an ISO 8601 duration of days or smaller units, as a LONG of milliseconds.",
		example: function.Example{SQL: "now() - ago('PT1H30M')", Want: "5400000"},
	},
}

var specialByName = func() map[string]*special {
	byName := map[string]*special{}
	for _, s := range specials {
		for _, name := range append([]string{s.name}, s.aliases...) {
			byName[sql.CanonicalName(name)] = s
		}
	}
	return byName
}()

// FunctionNames returns the names and aliases of all scalar functions, sorted.
func FunctionNames() []string {
	var names []string
	for _, s := range specials {
		names = append(append(names, s.name), s.aliases...)
	}
	for _, s := range function.All() {
		names = append(append(names, s.Name), s.Aliases...)
	}
	slices.Sort(names)
	return names
}

func comparison(name string, op CompareOp, doc, ofEquals, alias string) *special {
	return &special{
		name: name, aliases: []string{alias}, usage: "a " + op.String() + " b", least: 2, most: 2, doc: doc,
		example: function.Example{SQL: "2 " + op.String() + " 2.0", Want: ofEquals},
		bind:    func(_ *Binder, _ sql.Span, args []term) (Expr, error) { return compare(op, args[0], args[1]) },
	}
}

func onConditions(build func(...Expr) Expr) func(*Binder, sql.Span, []term) (Expr, error) {
	return func(_ *Binder, _ sql.Span, args []term) (Expr, error) {
		list, err := conditions(args)
		if err != nil {
			return nil, err
		}
		return build(list...), nil
	}
}

func bindArrayToMV(_ *Binder, at sql.Span, args []term) (Expr, error) {
	if t := args[0].Type(); !t.IsList() && t != vector.Null {
		return nil, sql.Errorf(sql.Invalid, at, "arrayToMV: %s is not an array", t)
	}
	return args[0].Expr, nil
}
