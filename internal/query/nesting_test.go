package query

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql"
)

const wrappings = 30

// wrapped puts a query in a form again and again, whose %s is the query so far and whose ? is the level.
func wrapped(form, innermost string) string {
	for level := wrappings; level > 0; level-- {
		numbered := strings.NewReplacer("?+", fmt.Sprint(level+1), "?-", fmt.Sprint(level-1), "?", fmt.Sprint(level)).Replace(form)
		innermost = fmt.Sprintf(numbered, innermost)
	}
	return innermost
}

func plainOperators(t *testing.T, text string) (operators []plan.Node) {
	t.Helper()
	bound, err := NewEngine(1<<30, 1<<20).bind(t.Context(), parse(t, text), onlyTable{table: load(t, nil, 0).Definition}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	plan.Walk(bound.root, func(n plan.Node) { operators = append(operators, n) })
	return operators
}

func TestNestingDoesNotMultiplyOperators(t *testing.T) {
	for name, text := range map[string]string{
		"WITH": "WITH c31 AS (SELECT id FROM t)" + wrapped("%s, c? AS (SELECT id FROM c?+ UNION ALL SELECT id FROM c?+)", "") + " SELECT * FROM c1",
		"correlation": "SELECT 1 FROM t t0 WHERE id > " +
			wrapped("(SELECT count(*) FROM t t? WHERE id < t?-.id + t0.id AND id > %s)", "0"),
	} {
		if operators := len(plainOperators(t, text)); operators > 20*wrappings*wrappings {
			t.Errorf("%s: %d operators", name, operators)
		}
	}
}

func TestAChainOfSelfJoinsRuns(t *testing.T) {
	text := "WITH c0 AS (SELECT 1 AS id)"
	for level := range 60 {
		text += fmt.Sprintf(", c%d AS (SELECT a.id FROM c%d a JOIN c%[2]d b USING (id))", level+1, level)
	}
	rows, err := answer(t.Context(), NewEngine(1<<30, 1<<20), parse(t, text+" SELECT id FROM c60"), load(t, nil, 0))
	if err != nil || len(rows) != 1 {
		t.Errorf("got %v, %v", rows, err)
	}
}

func TestCorrelationByEqualitiesScansEachTableOnceAndKeepsNoRows(t *testing.T) {
	for _, subquery := range []string{
		"0 < (SELECT count(*) FROM t WHERE note = o.note AND o.id > 3)",
		"NOT EXISTS (SELECT o.id FROM t WHERE note = o.note AND id <> o.id LIMIT 1)",
		"id IN (SELECT max(id) FROM t WHERE note = o.note GROUP BY id % 2)",
		"id = (SELECT id FROM t WHERE note = o.note ORDER BY id DESC LIMIT 1)",
	} {
		joins := 0
		for _, operator := range plainOperators(t, "SELECT id FROM t o WHERE "+subquery) {
			if _, is := operator.(*plan.Join); is {
				joins++
			}
		}
		if joins != 1 {
			t.Errorf("%s: %d joins", subquery, joins)
		}
	}
}

func TestASubqueryThatAlsoReadsFurtherOutStillJoinsByItsEquality(t *testing.T) {
	def := load(t, nil, 0).Definition
	for _, innermost := range []string{
		"b.id NOT IN (SELECT (SELECT max(id) FROM t u WHERE u.note = a.note) FROM t c WHERE c.id = b.id ORDER BY c.note LIMIT 100)",
		"EXISTS (SELECT 1 FROM t c WHERE c.note = b.note AND c.id > a.id)",
		"0 < (SELECT sum(c.id - a.id) FROM t c WHERE c.note = b.note)",
	} {
		text := "SELECT id FROM t a WHERE EXISTS (SELECT 1 FROM t b WHERE b.id = a.id AND " + innermost + ")"
		p, err := NewEngine(1<<30, 1<<20).Plan(t.Context(), parse(t, text), onlyTable{table: def}, Options{})
		if err != nil {
			t.Fatal(err)
		}
		if strings.Contains(p.String(), "cross join") {
			t.Errorf("%s:\n%s", innermost, p)
		}
	}
}

func TestQueriesPastTheBindersLimitsAreRefused(t *testing.T) {
	def, engine := load(t, nil, 0).Definition, NewEngine(1<<30, 1<<20)
	for name, text := range map[string]string{
		"aliases":    wrapped("SELECT (%s) AS a FROM t ORDER BY a + 1", "SELECT 1"),
		"stars":      "WITH c31 AS (SELECT 1 AS a_long_name_for_one_column_that_is_repeated)" + wrapped("%s, c? AS (SELECT *, * FROM c?+)", "") + " SELECT 1",
		"subqueries": series(1001, "SELECT (SELECT ?)", " UNION ALL "),
		"selects":    series(10_001, "SELECT ?", " UNION ALL "),
	} {
		if _, err := engine.Plan(t.Context(), parse(t, text), onlyTable{table: def}, Options{}); !isOverLimit(err) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestManyConstantRowsAreOneOperator(t *testing.T) {
	text := "SELECT count(*), count(DISTINCT n) FROM (VALUES " + series(100_000, "(?, 'x')", ",") + ") v (n, s)"
	if operators := len(plainOperators(t, text)); operators > 5 {
		t.Errorf("%d operators", operators)
	}
	rows, err := answer(t.Context(), NewEngine(1<<30, 1<<20), parse(t, text), load(t, nil, 0))
	if err != nil || len(rows) != 1 || strings.Count(rows[0], "100000") != 2 {
		t.Errorf("got %v, %v", rows, err)
	}
}

// viewsOf is a catalog in which every name is a view, with the query that the function gives for it.
type viewsOf func(name string) string

func (queryOf viewsOf) Find(_ context.Context, ref *sql.TableRef) (Relation, error) {
	text := "CREATE VIEW " + ref.Name + " AS " + queryOf(ref.Name)
	statement, err := sql.Parse(text, sql.Limits{})
	if err != nil {
		return Relation{}, err
	}
	return Relation{View: &View{CreateView: statement.Command.(*sql.CreateView), Text: text}}, nil
}

func (viewsOf) Statistics(context.Context, string) *Statistics { return nil }

func TestAFaultInAViewIsPlacedAtItsUse(t *testing.T) {
	const text = "SELECT * FROM v"
	for want, catalog := range map[string]viewsOf{
		"reads itself":  func(string) string { return text },
		"limit of 32":   func(name string) string { return "SELECT * FROM " + name + "v" },
		"line 1:25: ":   func(string) string { return "SELECT missing" },
		"more than one": func(string) string { return "SELECT (VALUES 1, 2)" },
	} {
		p, err := NewEngine(1<<30, 1<<20).Plan(t.Context(), parse(t, text), catalog, Options{})
		if err == nil {
			_, err = p.Run(t.Context(), nil)
		}
		failure, ok := errors.AsType[*sql.Error](err)
		if !ok || !strings.Contains(failure.Msg, want) || failure.Span.From != strings.Index(text, "v") {
			t.Errorf("%s: got %#v", want, err)
		}
	}
}
