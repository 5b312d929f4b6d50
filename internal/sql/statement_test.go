package sql

import "testing"

var statements = [][2]string{
	{"select 1;", "{'1'}"},
	{"SELECT DISTINCT *, o.*, a b, c AS \"d e\", f AS 'g', h at FROM db.orders o", "{*,*,a as:b,c as:d e,f as:g,h as:at distinct from:db.orders as:o}"},
	{"SELECT ALL a FROM t AS u WHERE b GROUP BY a, 2 HAVING c", "{a from:t as:u where:b group:a,'2' having:c}"},
	{"SELECT a ORDER BY a, b DESC, c ASC NULLS FIRST, d DESC NULLS LAST", "{a order:a,b desc nulls-first,c nulls-first,d desc}"},
	{"SELECT offset FROM t LIMIT 5 OFFSET 7", "{offset from:t limit:5 offset:7}"},
	{"SELECT a FROM t LIMIT 7, 5", "{a from:t limit:5 offset:7}"},
	{"SELECT a FROM t OFFSET 7 ROWS FETCH NEXT 5 ROWS ONLY", "{a from:t limit:5 offset:7}"},
	{"SELECT a FROM t FETCH FIRST ROW ONLY", "{a from:t limit:1}"},
	{"SELECT a FROM t LIMIT ALL OFFSET 2", "{a from:t offset:2}"},
	{"SET a = 'x;y'; set \"b\"=true; SELECT 1 FROM t OPTION(a=1, c.d=-2); SET e=3", "{'1' from:t} options:a=1,c.d=-2,a=x;y,b=true,e=3"},
	{"SELECT /*+ joinOptions(join_strategy='lookup') */ a FROM t /*+ tableOptions(partition_key='a') */ u", "{a from:t as:u}"},

	{"SELECT a UNION ALL SELECT b UNION ALL SELECT c INTERSECT SELECT d MINUS SELECT e ORDER BY 1",
		"{except(union all(a,b,intersect(c,d)),e) order:'1'}"},
	{"((SELECT a LIMIT 1)) UNION DISTINCT (SELECT b UNION SELECT c) LIMIT 2", "{union({a limit:1},{union(b,c)}) limit:2}"},
	{"VALUES (1, a), ROW(2, b), (3) + 4", "{values('1',a),('2',b),(plus('3','4'))}"},
	{"WITH RECURSIVE a (x) AS (SELECT 1), b AS MATERIALIZED (SELECT * FROM a) SELECT x", "{x with:a columns:x{'1'},b{* from:a}}"},
	{"WITH t AS (SELECT * FROM t) SELECT x", "{x with:t{* from:t}}"},

	{"SELECT x FROM a, b LEFT OUTER JOIN c ON y CROSS JOIN d", "{x from:(a inner ((b left c on:y) inner d))}"},
	{"SELECT x FROM a NATURAL FULL JOIN b RIGHT JOIN c USING (y, z)", "{x from:((a natural full b) right c columns:y,z)}"},
	{"SELECT x FROM a semi LEFT SEMI JOIN b ON y ANTI JOIN c ON z", "{x from:((a as:semi semi b on:y) anti c on:z)}"},
	{"SELECT x FROM a LEFT ASOF JOIN b MATCH_CONDITION(y) ON z ASOF LEFT JOIN c ON w", "{x from:((a asof left b match:y on:z) asof left c on:w)}"},
	{"SELECT x FROM a JOIN b JOIN c ON y ON z", "{x from:(a inner (b inner c on:y) on:z)}"},
	{"SELECT x FROM a, UNNEST(y, z) WITH ORDINALITY u (p, q) JOIN LATERAL (SELECT p) v",
		"{x from:((a inner unnest(y,z) numbered as:u columns:p,q) inner {p} lateral as:v)}"},
	{"SELECT x FROM (((SELECT a) b JOIN c ON y)) d", "{x from:{* from:({a} as:b inner c on:y)} as:d}"},
	{"SELECT x FROM (((SELECT a)) UNION SELECT b) c (x)", "{x from:{union({a},b)} as:c columns:x}"},

	{"SELECT ((SELECT a) + 1), (((SELECT b)) EXCEPT SELECT c)", "{plus(a,'1'){a},subquery{except({b},c)}}"},
	{"SELECT a NOT IN ((SELECT b)), a IN ((SELECT b), c)", "{not(equals(a,any(subquery))){b},in(a,b,c){b}}"},
	{"SELECT a > SOME (b)", "{greaterthan(a,any(subquery)){* from:unnest(b)}}"},

	{"SELECT x GROUP BY (a, b), a", "{x group:a,b}"},
	{"SELECT x GROUP BY ()", "{x [[]]}"},
	{"SELECT x GROUP BY a, ROLLUP (b, (c, d))", "{x group:a,b,c,d [[0 1 2 3] [0 1] [0]]}"},
	{"SELECT x GROUP BY GROUPING SETS (CUBE (a, b), (), (b, b), (a + 1) * 2)", "{x group:a,b,times(plus(a,'1'),'2') [[0 1] [0] [1] [] [] [1] [2]]}"},
	{"SELECT x GROUP BY a, b WITH ROLLUP", "{x group:a,b [[0 1] [0] []]}"},

	{"SELECT lag(a IGNORE NULLS) OVER w, f(a) RESPECT NULLS OVER (w ROWS 2 PRECEDING) WINDOW w AS (PARTITION BY b ORDER BY c) QUALIFY d",
		"{lag(a) OVER[w] ignore-nulls,f(a) OVER[w rows:-'2'..here] window:w[partition:b order:c] qualify:d}"},
	{"SELECT f(a) OVER (RANGE BETWEEN INTERVAL '1.5' SECOND PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE TIES)",
		"{f(a) OVER[range:-'1500'..end exclude:ties]}"},
	{"SELECT f(a ORDER BY b), g(1) WITHIN GROUP (ORDER BY c DESC) FILTER (WHERE d)", "{f(a) order:b,g('1') FILTER(WHERE d) order:c desc nulls-first}"},

	{"EXPLAIN ANALYZE WITH a AS (SELECT 1) SELECT b", "explain analyze {b with:a{'1'}}"},
	{"EXPLAIN IMPLEMENTATION PLAN INCLUDING ALL ATTRIBUTES WITHOUT IMPLEMENTATION FOR SELECT a OPTION(b=1)", "explain {a} options:b=1"},
	{"SELECT a LIMIT -1 OFFSET 22", "{a offset:22}"},
	{"show tables", "tables -1"},
	{"SHOW TABLES LIMIT 5", "tables 5"},
	{"DROP VIEW v LIMIT 5", "drop v"},
	{"DESC TABLE db.t LIMIT 5", "describe db.t 5"},
	{"DESCRIBE table", "describe table -1"},
	{"CREATE OR REPLACE VIEW v (a) AS SELECT b", "create v columns:a replace {b}"},
	{"CREATE VIEW IF NOT EXISTS v AS (SELECT b)", "create v new {b}"},
	{"DROP VIEW IF EXISTS v", "drop v quietly"},
}

func TestStatements(t *testing.T) {
	for _, test := range statements {
		s, err := Parse(test[0], Limits{})
		if err != nil {
			t.Errorf("%s: %v", test[0], err)
		} else if got := (outliner{func(Expr) {}}).statement(s); got != test[1] {
			t.Errorf("%s\n got %s\nwant %s", test[0], got, test[1])
		}
	}
}
