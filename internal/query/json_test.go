package query

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/vector/vectortest"
)

// randomDocument has paths that are frequent and rare, of one type and of many. An odd one may not be JSON.
func randomDocument(r *rand.Rand, odd bool) string {
	pick := func(choices ...string) string { return vectortest.Pick(r, choices...) }
	list := func(most int, item func() string) string {
		items := make([]string, r.IntN(most))
		for i := range items {
			items[i] = item()
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	if odd && r.IntN(300) == 0 {
		return pick(`{"n": 1,`, `"`, ``, `7`, `null`, `[{"n": 1}]`, `{"n": "many"}`, `{"n": 1} x`)
	}
	anything := func() string {
		return pick(`1`, `1.50`, `"1"`, `"b"`, `"\u0062"`, `true`, `null`, `[]`, `{}`, `[2]`, `{"x": [1, 2]}`)
	}
	item := func() string {
		return pick(anything(), fmt.Sprintf(`{"sku":%s,"qty":%d,"in":%s}`, pick(`"a"`, `"b"`, `"c"`), r.IntN(4), list(3, anything)), `{"qty":2}`)
	}
	members := []string{`"padding":{}` + strings.Repeat(" ", r.IntN(200))}
	for range r.IntN(9) { // so keys repeat
		members = append(members, pick(
			fmt.Sprint(`"n":`, r.IntN(1<<r.IntN(16))), `"any":`+anything(), `"o":{"s":`+pick(`"a"`, `"b"`)+`}`, `"o":`+anything(),
			`"items":`+list(4, item), `"tags":`+pick(list(4, anything), anything()), fmt.Sprintf(`"rare%d":1`, r.IntN(40))))
	}
	return "{" + strings.Join(members, ",") + "}"
}

func randomJSONFilter(r *rand.Rand, depth int) string {
	if depth > 0 && r.IntN(4) > 0 {
		return "(" + randomJSONFilter(r, depth-1) + vectortest.Pick(r, " AND ", " AND ", " OR ") + randomJSONFilter(r, depth-1) + ")"
	}
	path := vectortest.Pick(r, "$.n", "$.any", "$.o.s", "$.o", "$.rare3", "$.tags[0]", "$.tags[*]", "$.items[*]", "$.items[*].sku", "$.items[*].sku",
		"$.items[*].qty", "$.items[*].qty", "$.items[*].in[*]")
	if !strings.Contains(path, "*") && r.IntN(6) == 0 {
		return `"` + path + `" IS NULL`
	}
	return `"` + path + `" ` + vectortest.Pick(r, "= ''b''", "= 1", "!= ''a''", "> 1", "<= 1.5", "IN (2, ''a'')", "IS NOT NULL", "LIKE ''%1%''")
}

func randomJSONCall(r *rand.Rand) string {
	path := vectortest.Pick(r, "$.n", "$.n", "$.any", "$.o.s", "$.o", "$.rare3", "$.items[0].qty", "$.items[*].sku", "$.tags.length()", "$")
	return fmt.Sprintf(vectortest.Pick(r,
		"jsonExtractScalar(doc, '%s', 'LONG')", "jsonExtractScalar(doc, '%s', 'DOUBLE', -1)", "jsonExtractScalar(doc, '%s', 'STRING')",
		"jsonExtractScalar(doc, '%s', 'STRING', kind)", "arrayLength(jsonExtractScalar(doc, '%s', 'STRING_ARRAY'))", "jsonPathLong(doc, '%s')",
		"jsonPathString(doc, '%s', '1')", "jsonPathExists(doc, '%s')", "json_query(doc, '%s')", "CAST(jsonPathArrayDefaultEmpty(doc, '%s') AS STRING)",
	), path)
}

func randomJSONQuery(r *rand.Rand) string {
	call, match := randomJSONCall(r), "JSON_MATCH(doc, '"+randomJSONFilter(r, 2)+"')"
	rows := vectortest.Pick(r, "true", "id % 40 = 3", "rising BETWEEN 500 AND 600", "customer = 15", "CASE WHEN isJson(doc) THEN doc NOT LIKE '%many%' END")
	switch r.IntN(12) {
	case 0, 1, 2:
		return fmt.Sprintf("SELECT count(*), sum(id) FROM t WHERE %s AND %s%s", rows, vectortest.Pick(r, "", "", "NOT "), match)
	case 3:
		return fmt.Sprintf("SELECT %s, count(*) FROM t WHERE %s GROUP BY 1", vectortest.Pick(r, match, `JSON_MATCH(doc, '"$.tags[*]" IS NULL')`), rows)
	case 4, 5:
		return fmt.Sprintf("SELECT %s, count(*) FROM t WHERE %s GROUP BY 1", call, rows)
	case 6:
		return fmt.Sprintf("SELECT count(*), max(%s) FROM t WHERE %s > '0' AND %s", call, call, rows)
	case 7:
		return fmt.Sprintf("SELECT count(*), sum(id) FROM t WHERE CASE WHEN %s THEN %s IS NULL OR %s END", rows, call, match)
	case 8:
		return fmt.Sprintf("SELECT count(%s) FILTER (WHERE %s), max(CASE WHEN %s THEN %s END) FROM t", vectortest.Pick(r, call, match), rows, rows, call)
	case 9:
		return fmt.Sprintf("SELECT id, %s FROM t WHERE %s%s", call, rows, vectortest.Pick(r, "", " ORDER BY 2, 1 LIMIT 20"))
	case 10:
		return fmt.Sprintf("SELECT %s, count(*) FROM (SELECT id + 9 AS k FROM t) a LEFT JOIN (SELECT * FROM t WHERE %s) b ON id = k GROUP BY 1", call, rows)
	}
	return fmt.Sprintf("SELECT %s, n FROM (SELECT doc, count(*) AS n FROM t WHERE %s GROUP BY doc) a", call, rows)
}

func TestExtractingJSONChangesNoAnswerAndNoFailure(t *testing.T) {
	const each = 60
	engine := NewEngine(1<<30, 1<<20)
	for seed := range uint64(4) {
		r := rand.New(rand.NewPCG(seed, 6))
		indexes, odd := []string{"", `"jsonIndexColumns":["doc"]`}[seed%2], seed >= 2
		c, answered := pin(t, loadIndexed(t, r, indexes, func(r *rand.Rand) string { return randomDocument(r, odd) })), 0
		for range each {
			if c.sameAnswers(t, engine, randomJSONQuery(r)) {
				answered++
			}
		}
		if answered < each/3 || answered == each {
			t.Errorf("seed %d: %d of %d queries had an answer", seed, answered, each)
		}
	}
}

func TestAPathOfAnAddedColumnFollowsItsDefault(t *testing.T) {
	stored, engine := loadIndexed(t, rand.New(rand.NewPCG(1, 7)), "", emptyDocument), NewEngine(1<<30, 1<<20)
	for n := range 2 {
		def := indexedDefinition(t, "")
		def.Columns = append(def.Columns, schema.Column{Name: "more", Type: vector.JSON, Default: vector.Value{Type: vector.JSON, Text: fmt.Sprintf(`{"n":%d}`, n)}})
		if err := stored.Redefine(def); err != nil {
			t.Fatal(err)
		}
		got, err := pin(t, stored).answer(t.Context(), engine, parse(t, "SELECT max(jsonPathLong(more, '$.n')) FROM t"))
		if err != nil || got[0] != fmt.Sprint(n, " ") {
			t.Errorf("got %q, %v with the default %d", got, err, n)
		}
	}
}
