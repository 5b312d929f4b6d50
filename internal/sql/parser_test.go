package sql

import (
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
	{"INTERVAL 1 DAY + a + n * INTERVAL '2' HOUR", "intervaladd('HOUR',times(n,'2'),timestampadd('DAY','1',a))"},
	{"a + INTERVAL '1 day -2 hours' - INTERVAL (n) WEEK", "intervaladd('WEEK',negate(n),timestampadd('hours','-2',timestampadd('day','1',a)))"},
	{"a + INTERVAL '-1-6' YEAR(2) TO MONTH", "timestampadd('MONTH',plus(times(negate('1'),'12'),times(negate('6'),'1')),a)"},
	{"a + INTERVAL '2:1.5' MINUTE TO SECOND", "timestampadd('MICROSECOND','1500000',timestampadd('MINUTE','2',a))"},
	{"a - (INTERVAL '1' DAY - INTERVAL -2 HOUR)", "timestampadd('HOUR',negate(negate(negate('2'))),timestampadd('DAY',negate('1'),a))"},
	{"interval - 1 + values", "plus(minus(interval,'1'),values)"},
	{"a[1][b + 1] & 3 << c", "bitshiftleft(bitand(item(item(a,'1'),plus(b,'1')),'3'),c)"},
	{"a AT TIME ZONE 'UTC' < FLOOR(CURRENT_DATE TO month)", "lessthan(attimezone(a,'UTC'),floor(currentdate(),'MONTH'))"},
	{"a NOT SIMILAR TO b ESCAPE '!' OR a RLIKE b OR a ~ b", "or(not(similarto(a,b,'!')),regexplike(a,b),regexplike(a,b))"},
	{"OVERLAY(a PLACING b FROM 1 FOR 2)", "overlay(a,b,'1','2')"},
	{"JSON_OBJECT(KEY 'a' VALUE 1, 'b': c FORMAT JSON, key VALUE value, 'e', f)", "jsonobject('a','1','b',cast(c,'JSON'),key,value,'e',f)"},
	{"json_array(a ABSENT ON NULL) || JSON_ARRAYAGG(a NULL ON NULL)", "concat(jsonarrayabsentonnull(a),jsonagg(a))"},
	{"a::TIMESTAMP WITH LOCAL TIME ZONE", "cast(a,'TIMESTAMP')"},
	{"(a, b) IN ((1, 2), ROW(3, 4))", "in(row(a,b),row('1','2'),row('3','4'))"},
	{"a = ANY (ARRAY[1, 2]) AND a <> ALL (3, 4)", "and(in(a,'1','2'),not(in(a,'3','4')))"},
	{"(SELECT max(a) FROM t) + (SELECT 1 AS b) + (VALUES (1)) + sum(a) OVER ()", "plus(plus(plus(max(a),b),subquery),sum(a) OVER)"},
	{"EXISTS (SELECT 1) OR a < ALL (SELECT 1)", "or(exists(subquery),not(greaterthanorequal(a,any(subquery))))"},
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
	{"SELECT a LIMIT -2", "line 1:16: expected a whole number"},
	{"SELECT 1; SELECT 2", "line 1:11: a request can hold only one query"},
	{"SHOW TABLES; DROP VIEW v", "line 1:14: a request can hold only one query"},
	{"SELECT * FROM a JOIN b", "line 1:23: expected ON or USING, found the end of the text"},
	{"SELECT * FROM a FULL ASOF JOIN b ON x", "line 1:17: an ASOF join can only be an inner or a LEFT one"},
	{"SELECT * FROM f(1)", "line 1:15: the table function f is not supported"},
	{"SELECT 1 LIMIT 1 UNION SELECT 2", "line 1:18: ORDER BY and LIMIT cannot stand before UNION; put the query before it in parentheses"},
	{"SELECT max(SELECT 1)", "line 1:12: a query as an argument needs parentheses of its own"},
	{"SELECT EXISTS (1)", "line 1:8: EXISTS needs a query"},
	{"SELECT DISTINCT ON (a) b", "line 1:17: DISTINCT ON is not supported; use QUALIFY"},
	{"WITH RECURSIVE a AS (SELECT 1 UNION SELECT * FROM A) SELECT 2", `line 1:51: WITH RECURSIVE is not supported, and "A" reads itself`},
	{"SELECT sum(a) OVER (PARTITON BY b)", `line 1:21: expected ")", found "PARTITON"; did you mean PARTITION?`},
	{"SELECT sum(a) OVER (ROWS 1 FOLLOWING)", "line 1:21: this frame starts after its end"},
	{"SELECT sum(a) OVER (ROWS INTERVAL '1' DAY PRECEDING)", "line 1:26: only a RANGE frame can be measured in time"},
	{"SELECT sum(a) OVER (RANGE INTERVAL '1' MONTH PRECEDING)", "line 1:27: a frame's INTERVAL must be"},
	{"SELECT lag(a) IGNORE NULLS", "line 1:27: expected OVER after IGNORE NULLS"},
	{"SELECT a - b > INTERVAL '1' DAY, INTERVAL '1' DAY - a", "line 1:16: an INTERVAL can only be added to a time"},
	{"SELECT a + INTERVAL '1:2' DAY", `line 1:12: cannot read "1:2" as an INTERVAL in these units`},
	{"SELECT 1 GROUP BY CUBE (a, b, c, d, e, f, g), CUBE (h, i, j, k, l, m)", "line 1:69: GROUP BY can have at most 4096 grouping sets"},
	{"CREATE MATERIALIZED v AS SELECT 1", "line 1:21: expected VIEW, found \"v\""},
	{"DROP TABLE t", "line 1:6: SQL cannot create or drop a table"},
}

func TestMistakes(t *testing.T) {
	for _, test := range mistakes {
		if _, err := Parse(test[0], Limits{}); err == nil || !strings.HasPrefix(err.Error(), test[1]) {
			t.Errorf("%s\n got %v\nwant %s", test[0], err, test[1])
		}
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
		o := outliner{visit: func(e Expr) {
			if span := e.Span(); span.From > span.To || span.To > len(text) {
				t.Fatalf("%s has the span %v", PinotName(e), span)
			}
		}}
		o.statement(statement)
	})
}
