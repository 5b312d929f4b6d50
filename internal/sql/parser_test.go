package sql

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/vector"
)

var expressions = [][2]string{
	{"a + b * c - d", "minus(plus(a,times(b,c)),d)"},
	{"-a * -2 % +b", "mod(times(negate(a),'-2'),b)"},
	{"a-1", "minus(a,'1')"},
	{"a OR b AND NOT c = 1 OR d", "or(a,and(b,not(equals(c,'1'))),d)"},
	{"a || b || 'it''s' = c", "equals(concat(concat(a,b),'it's'),c)"},
	{"a BETWEEN 1 AND 2 + 3 AND b NOT IN (1, c)", "and(between(a,'1',plus('2','3')),not(in(b,'1',c)))"},
	{"a NOT LIKE 'x' ESCAPE '!' OR a ilike b", "or(not(like(a,'x','!')),ilike(a,b))"},
	{"a = b IS NOT NULL", "isnotnull(equals(a,b))"},
	{"a IS NOT DISTINCT FROM b + 1", "not(isdistinctfrom(a,plus(b,'1')))"},
	{"a IS TRUE AND b IS NOT FALSE AND c IS NULL", "and(istrue(a),not(isfalse(b)),isnull(c))"},
	{"a != 1 AND a <> 2 AND a == 3", "and(notequals(a,'1'),notequals(a,'2'),equals(a,'3'))"},
	{"\"a\"\"b\" + `c d` + t.\"from\" + t.end", "plus(plus(plus(a\"b,c d),from),end)"},
	{"$segmentName || __metadata$offset || größe", "concat(concat($segmentName,__metadata$offset),größe)"},
	{"f(text, source, value, count, date, timestamp, year, first, key, user, offset, left, array, interval)",
		"f(text,source,value,count,date,timestamp,year,first,key,user,offset,left,array,interval)"},
	{"/*+ hint(a) */ a -- rest\n + // more\n b /* c */", "plus(a,b)"},
	{"X'CAFE' || TIMESTAMP '2024-01-02 03:04:05' || DATE '2024-01-02'", "concat(concat('cafe','2024-01-02 03:04:05.0'),'2024-01-02 00:00:00.0')"},
	{"ARRAY[1, a]", "arrayvalueconstructor('1',a)"},
	{"-a::bigint + CAST(b AS DOUBLE PRECISION) + cast(c, 'int_array')", "plus(plus(negate(cast(a,'LONG')),cast(b,'DOUBLE')),cast(c,'INT_ARRAY'))"},
	{"CAST(a AS DATE)", "datetrunc('DAY',cast(a,'TIMESTAMP'))"},
	{"EXTRACT(year FROM a)", "extract('YEAR',a)"},
	{"TRIM(a) || TRIM(BOTH FROM a) || TRIM('x' FROM a) || TRIM(leading 'x' FROM a) || trim(both)",
		"concat(concat(concat(concat(trim(a),trim('BOTH',' ',a)),trim('BOTH','x',a)),trim('LEADING','x',a)),trim(both))"},
	{"SUBSTRING(a FROM 1 FOR 2) || substring(a, 3)", "concat(substring(a,'1','2'),substring(a,'3'))"},
	{"POSITION('x' IN a || b)", "position('x',concat(a,b))"},
	{"CASE a WHEN 1 THEN 2 END + CASE WHEN b THEN 3 ELSE NULL END", "plus(case(a,'1','2'),case(b,'3','null'))"},
	{"COUNT(*) + Count(DISTINCT a) FILTER (WHERE b)", "plus(count(*),distinctcount(a) FILTER(WHERE b))"},
	{"DATE_TRUNC('DAY', ts)", "datetrunc('DAY',ts)"},
	{"a - INTERVAL '3' DAY + INTERVAL '2 hours'", "timestampadd('hours','2',timestampadd('DAY',negate('3'),a))"},
	{"timestampDiff(day, a, day)", "timestampdiff('DAY',a,day)"},
}

func TestExpressions(t *testing.T) {
	for _, test := range expressions {
		e, err := ParseExpr(test[0])
		if err != nil {
			t.Errorf("%s: %v", test[0], err)
		} else if got := PinotName(e); got != test[1] {
			t.Errorf("%s\n got %s\nwant %s", test[0], got, test[1])
		}
	}
}

func TestNumbersKeepTheirDigits(t *testing.T) {
	for text, want := range map[string]vector.Type{
		"2147483647": vector.Int, "-2147483648": vector.Int, "2147483648": vector.Long, "-9223372036854775808": vector.Long,
		"9223372036854775808": vector.Decimal, "100000000000000000000": vector.Decimal,
		"4.": vector.Double, ".001": vector.Double, "5e2": vector.Double, "0.30000000000000004": vector.Double, "1e308": vector.Double,
		"9007199254740993.0": vector.Decimal, "0.10000000000000001": vector.Decimal, "1e400": vector.Decimal, "1e-400": vector.Decimal,
	} {
		if e, err := ParseExpr(text); err != nil || e.(*Literal).Value.Type != want {
			t.Errorf("%s: got %+v, %v; want a %s", text, e, err, want)
		}
	}
}

func describe(statement *Statement) string {
	q, parts := statement.Command.(*Query), []string{}
	s := q.Body.(*Select)
	add := func(label string, e Expr) {
		if e != nil {
			parts = append(parts, label+PinotName(e))
		}
	}
	if s.Distinct {
		parts = append(parts, "distinct")
	}
	for _, item := range s.Items {
		add(item.Alias+"=", item.Expr)
	}
	if s.From != nil {
		parts = append(parts, "from:"+s.From.(*TableRef).Name+"/"+s.From.(*TableRef).Alias.Name.Text)
	}
	add("where:", s.Where)
	for _, key := range s.GroupBy {
		add("group:", key)
	}
	add("having:", s.Having)
	for _, key := range q.OrderBy {
		add(fmt.Sprintf("order(desc %t, nulls first %t):", key.Desc, key.NullsFirst), key.Expr)
	}
	return fmt.Sprint(strings.Join(parts, " "), " ", q.Limit, q.Offset, statement.Options)
}

var statements = [][2]string{
	{"select 1;", "='1' -1 0 []"},
	{"SELECT DISTINCT *, o.*, a b, c AS \"d e\", f AS 'g' FROM db.orders o", "distinct =* =* b=a d e=c g=f from:db.orders/o -1 0 []"},
	{"SELECT ALL a FROM t AS u WHERE b GROUP BY a, 2 HAVING c", "=a from:t/u where:b group:a group:'2' having:c -1 0 []"},
	{"SELECT a ORDER BY a, b DESC, c ASC NULLS FIRST, d DESC NULLS LAST",
		"=a order(desc false, nulls first false):a order(desc true, nulls first true):b " +
			"order(desc false, nulls first true):c order(desc true, nulls first false):d -1 0 []"},
	{"SELECT offset FROM t LIMIT 5 OFFSET 7", "=offset from:t/ 5 7 []"},
	{"SELECT a FROM t LIMIT 7, 5", "=a from:t/ 5 7 []"},
	{"SELECT a FROM t OFFSET 7 ROWS FETCH NEXT 5 ROWS ONLY", "=a from:t/ 5 7 []"},
	{"SELECT a FROM t FETCH FIRST ROW ONLY", "=a from:t/ 1 0 []"},
	{"SELECT a FROM t LIMIT ALL OFFSET 2", "=a from:t/ -1 2 []"},
	{"SET a = 'x;y'; set \"b\"=true; SELECT 1 FROM t OPTION(a=1, c.d=-2); SET e=3", "='1' from:t/ -1 0 [{a 1} {c.d -2} {a x;y} {b true} {e 3}]"},
}

func TestStatements(t *testing.T) {
	for _, test := range statements {
		s, err := Parse(test[0], Limits{})
		if err != nil {
			t.Errorf("%s: %v", test[0], err)
		} else if got := describe(s); got != test[1] {
			t.Errorf("%s\n got %s\nwant %s", test[0], got, test[1])
		}
	}
}

var mistakes = [][2]string{
	{"", "expected SELECT, found the end of the text"},
	{"SELEC 1", `line 1:1: expected SELECT, found "SELEC"; did you mean SELECT?`},
	{"SELECT a FORM t", `line 1:15: expected the end of the query, found "t"; did you mean FROM instead of "FORM"?`},
	{"SELECT 'é',\n  'é' +", "line 2:8: expected an expression, found the end of the text"},
	{"SELECT order FROM t", `line 1:8: expected an expression, found "order"; if order is a name, put it in double quotes`},
	{"SELECT f(a", `line 1:11: expected ")", found the end of the text`},
	{"SELECT 'a", "line 1:8: the quote ' is never closed"},
	{"SELECT 1 /* a", "line 1:10: this comment is never closed"},
	{`SELECT ""`, "line 1:8: a name cannot be empty"},
	{"SELECT 1st", "line 1:8: a name that starts with a digit"},
	{"SELECT X'f'", `line 1:8: cannot read "f" as BYTES`},
	{"SELECT DATE '2023-02-29'", `line 1:8: cannot read "2023-02-29" as TIMESTAMP`},
	{"SELECT 1e999999", "line 1:8: cannot read"},
	{"SELECT CAST(a AS STRNG)", `line 1:18: there is no type "STRNG"; did you mean "STRING"?`},
	{"SELECT CAST(a AS DECIMAL(2, 3))", "line 1:25: DECIMAL(p, s) needs"},
	{"SELECT a IS 1", "line 1:13: expected NULL, TRUE, FALSE or DISTINCT FROM"},
	{"SELECT a LIMIT -1", "line 1:16: expected a whole number"},
	{"SELECT 1; SELECT 2", "line 1:11: a request can hold only one query"},
}

func TestMistakes(t *testing.T) {
	for _, test := range mistakes {
		if _, err := Parse(test[0], Limits{}); err == nil || !strings.HasPrefix(err.Error(), test[1]) {
			t.Errorf("%s\n got %v\nwant %s", test[0], err, test[1])
		}
	}
}

func TestLimits(t *testing.T) {
	const n = 100_000
	tallButShallow := "a"
	for range 30 {
		tallButShallow = "(" + tallButShallow + ")" + strings.Repeat("+a", 30)
	}
	for _, text := range []string{
		strings.Repeat("(", n) + "1" + strings.Repeat(")", n), strings.Repeat("f(", n), strings.Repeat("NOT ", n), strings.Repeat("- ", n),
		strings.Repeat("+", n), strings.Repeat("CASE ", n), strings.Repeat("ARRAY[", n), strings.Repeat("a+", n) + "a",
		"a" + strings.Repeat("::int", n), "a" + strings.Repeat(" IS NULL", n), tallButShallow,
	} {
		if _, err := Parse("SELECT "+text, Limits{}); err == nil || !strings.Contains(err.Error(), "nest") {
			t.Errorf("%.20s...: got %v", text, err)
		}
	}
	for _, text := range []string{
		strings.Repeat("a = 1 OR b AND c OR ", n/4) + "a", "a IN (" + strings.Repeat("1,", n) + "1)",
		strings.Repeat("(", 512) + "1" + strings.Repeat(")", 512),
	} {
		if _, err := Parse("SELECT "+text, Limits{}); err != nil {
			t.Errorf("%.20s...: %v", text, err)
		}
	}
	if _, err := Parse("SELECT 12", Limits{Text: 8}); err == nil || !strings.Contains(err.Error(), "limit of 8") {
		t.Errorf("long text: got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	for _, test := range expressions {
		f.Add("SELECT " + test[0])
	}
	for _, test := range append(statements, mistakes...) {
		f.Add(test[0])
	}
	f.Fuzz(func(t *testing.T, text string) {
		statement, err := Parse(text, Limits{})
		if err != nil {
			if !strings.HasPrefix(err.Error(), "line ") && text != "" {
				t.Fatalf("an error without a position: %v", err)
			}
			return
		}
		describe(statement)
		for _, item := range statement.Command.(*Query).Body.(*Select).Items {
			Walk(item.Expr, func(e Expr) bool {
				if span := e.Span(); span.From > span.To || span.To > len(text) {
					t.Fatalf("%s has the span %v", PinotName(e), span)
				}
				return true
			})
		}
	})
}
