package web

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// A modelQuery has its answer as sorted lines: from the model if it can give one, else from the plain arrangement.
type modelQuery struct {
	sql     string
	ordered bool
	want    []string
}

// cellText writes a model's value and an answer's cell alike.
func cellText(v any) string {
	switch v := v.(type) {
	case nil:
		return "∅"
	case json.Number:
		if _, err := v.Int64(); err != nil {
			return cellText(must(v.Float64()))
		}
	case float64:
		if math.IsInf(v, 0) {
			return map[bool]string{true: "Infinity", false: "-Infinity"}[v > 0]
		}
		if v == 0 {
			return "0"
		}
		return strconv.FormatFloat(v, 'f', -1, 64)
	case map[string]any:
		return string(must(json.Marshal(v)))
	case []any:
		texts := make([]string, len(v))
		for i := range v {
			texts[i] = cellText(v[i])
		}
		return "[" + strings.Join(texts, " | ") + "]"
	}
	return fmt.Sprint(v)
}

func literalOf(v any) string {
	switch v.(type) {
	case int64, bool:
		return cellText(v)
	}
	return "'" + strings.ReplaceAll(cellText(v), "'", "''") + "'"
}

func compareValues(a, b any) int {
	switch a := a.(type) {
	case int64:
		return cmp.Compare(a, b.(int64))
	case float64:
		return cmp.Compare(a, b.(float64))
	}
	return cmp.Compare(cellText(a), cellText(b))
}

// A truth is SQL's. AND is the lesser of two, and OR the greater.
type truth int

const (
	isFalse truth = iota - 1
	isUnknown
	isTrue
)

func truthOf(holds bool) truth {
	if holds {
		return isTrue
	}
	return isFalse
}

// A modelCondition is SQL with its meaning.
type modelCondition struct {
	sql   string
	holds func(modelRow) truth
}

// A questioner makes queries of one table.
type questioner struct {
	*rand.Rand
	*modelTable
	rows []modelRow
}

func (q *questioner) column(suits func(modelColumn) bool) modelColumn {
	for {
		if c := oneOf(q.Rand, q.columns...); c.dataType != "JSON" && suits(c) {
			return c
		}
	}
}

func isSingle(c modelColumn) bool { return !strings.HasSuffix(c.dataType, "[]") }

// valueOf mostly returns a value, or an element, that some row has.
func (q *questioner) valueOf(c modelColumn) any {
	for {
		v := oneOf(q.Rand, q.rows...)[c.name]
		if q.IntN(3) == 0 {
			v = c.value(q.Rand, q.IntN(4*len(q.rows)))
		}
		if list, ok := v.([]any); ok && len(list) > 0 {
			return list[0]
		} else if !ok && v != nil && cellText(v) != "NaN" {
			return v
		}
	}
}

// conditionOn is true of a list if it is of any element.
func conditionOn(name, sql string, test func(any) bool) modelCondition {
	return modelCondition{sql, func(row modelRow) truth {
		switch v := row[name].(type) {
		case nil:
			return isUnknown
		case []any:
			return truthOf(slices.ContainsFunc(v, test))
		default:
			return truthOf(test(v))
		}
	}}
}

func (c modelCondition) negated(sql string) modelCondition {
	return modelCondition{sql, func(row modelRow) truth { return -c.holds(row) }}
}

func (q *questioner) comparison(c modelColumn) modelCondition {
	x, y, z := q.valueOf(c), q.valueOf(c), q.valueOf(c)
	by := func(operator string, test func(int) bool) modelCondition {
		return conditionOn(c.name, c.name+operator+literalOf(x), func(v any) bool { return test(compareValues(v, x)) })
	}
	equal := by(" = ", func(order int) bool { return order == 0 })
	list := fmt.Sprintf(" IN (%s, %s, %s)", literalOf(x), literalOf(y), literalOf(z))
	in := conditionOn(c.name, c.name+list, func(v any) bool { return v == x || v == y || v == z })
	null := modelCondition{c.name + " IS NULL", func(row modelRow) truth { return truthOf(row[c.name] == nil) }}
	choices := []modelCondition{
		equal, equal, equal, in, in, null, equal.negated(c.name + " <> " + literalOf(x)), in.negated(c.name + " NOT" + list),
		by(" < ", func(order int) bool { return order < 0 }), by(" <= ", func(order int) bool { return order <= 0 }),
		by(" > ", func(order int) bool { return order > 0 }), by(" >= ", func(order int) bool { return order >= 0 }),
		conditionOn(c.name, fmt.Sprintf("%s BETWEEN %s AND %s", c.name, literalOf(x), literalOf(y)),
			func(v any) bool { return compareValues(v, x) >= 0 && compareValues(v, y) <= 0 }),
	}
	if part := fmt.Sprint(q.IntN(200)); strings.HasPrefix(c.dataType, "STRING") {
		choices = append(choices,
			conditionOn(c.name, c.name+" LIKE '%"+part+"%'", func(v any) bool { return strings.Contains(v.(string), part) }),
			conditionOn(c.name, c.name+" LIKE '%"+part+"'", func(v any) bool { return strings.HasSuffix(v.(string), part) }),
			conditionOn(c.name, c.name+" LIKE 'k"+part+"%'", func(v any) bool { return strings.HasPrefix(v.(string), "k"+part) }))
	}
	return oneOf(q.Rand, choices...)
}

func (q *questioner) condition(depth int) modelCondition {
	c := q.column(func(modelColumn) bool { return true })
	a := q.comparison(c)
	if depth == 0 || q.IntN(2) == 0 {
		return a
	}
	b := oneOf(q.Rand, q.comparison(c), q.condition(depth-1))
	or := modelCondition{"(" + a.sql + " OR " + b.sql + ")", func(row modelRow) truth { return max(a.holds(row), b.holds(row)) }}
	and := modelCondition{a.sql + " AND " + b.sql, func(row modelRow) truth { return min(a.holds(row), b.holds(row)) }}
	return oneOf(q.Rand, or, or, and, and, or.negated("NOT "+or.sql))
}

func selected(c modelColumn) string {
	if c.dataType == "TIMESTAMP" {
		return "CAST(" + c.name + " AS LONG)"
	}
	return c.name
}

// rowsWhere asks for whole rows.
func (q *questioner) rowsWhere(c modelCondition) modelQuery {
	columns := q.columns
	if q.name != "counters" {
		columns = append(slices.Clip(columns), modelColumn{name: "twice"})
	}
	var list []string
	for _, c := range columns {
		list = append(list, selected(c))
	}
	query := modelQuery{sql: fmt.Sprintf("SELECT %s FROM %s WHERE %s", strings.Join(list, ", "), q.name, c.sql), want: []string{}}
	for _, row := range q.rows {
		if c.holds(row) == isTrue {
			cells := make([]any, len(columns))
			for i, c := range columns {
				cells[i] = row[c.name]
			}
			query.want = append(query.want, cellText(cells))
		}
	}
	slices.Sort(query.want)
	return query
}

// lookUp asks for one row by its key.
func (q *questioner) lookUp() modelQuery {
	wanted, terms := oneOf(q.Rand, q.rows...), []string(nil)
	for _, name := range q.key {
		terms = append(terms, name+" = "+literalOf(wanted[name]))
	}
	return q.rowsWhere(modelCondition{strings.Join(terms, " AND "), func(row modelRow) truth {
		return truthOf(!slices.ContainsFunc(q.key, func(name string) bool { return row[name] != wanted[name] }))
	}})
}

// totals asks which rows pass a condition, in all or by the groups of a column.
func (q *questioner) totals(grouped bool) modelQuery {
	where, by := q.condition(2), q.column(isSingle)
	query := modelQuery{sql: fmt.Sprintf("SELECT %s, count(*), sum(id) FROM %s WHERE %s GROUP BY 1", selected(by), q.name, where.sql), want: []string{}}
	groups := map[string][2]int64{}
	if !grouped {
		query.sql = fmt.Sprintf("SELECT NULL, count(*), coalesce(sum(id), 0) FROM %s WHERE %s", q.name, where.sql)
		by, groups[cellText(nil)] = modelColumn{}, [2]int64{}
	}
	for _, row := range q.rows {
		if where.holds(row) == isTrue {
			group := cellText(row[by.name])
			groups[group] = [2]int64{groups[group][0] + 1, groups[group][1] + row["id"].(int64)}
		}
	}
	for group, totals := range groups {
		query.want = append(query.want, cellText([]any{group, totals[0], totals[1]}))
	}
	slices.Sort(query.want)
	return query
}

// In these, {t} is a table with all the wide columns, {where} a condition, {a} and {b} are columns, and {n} is a number.
var unmodelledQueries = []string{
	"SELECT count(*), count({a}), min({a}), max({a}), count(DISTINCT {b}) FROM {t}",
	"SELECT min({a}), max({b}), sum(customer), avg(ratio), sum(exact), sum(price) FROM {t} WHERE {where}",
	"SELECT {a}, {b}, count(*), sum(price), max(note) FROM {t} WHERE {where} GROUP BY 1, 2 HAVING count(*) > 1",
	"SELECT DISTINCT {a} FROM {t} WHERE {where} ORDER BY 1 LIMIT 40",
	"SELECT {a}, id, rising FROM {t} ORDER BY 1 DESC, 2, 3 LIMIT {n}",
	"SELECT {a}, {b}, note FROM {t} WHERE {where} ORDER BY 1 NULLS FIRST, 2 DESC, 3 LIMIT 20 OFFSET {n}",
	"SELECT tags, count(*), sumMV(sizes), countMV(sizes) FROM {t} WHERE {where} GROUP BY tags",
	"SELECT size, count(*) FROM {t}, UNNEST(sizes) AS u (size) WHERE {where} GROUP BY size",
	"SELECT dateTrunc('DAY', placed), count(*), percentile(customer, 90), distinctCountHLL(note), argMax(id, exact) FROM {t} WHERE {where} GROUP BY 1",
	"SELECT upper(kind), length(note), count(*) FILTER (WHERE paid) FROM {t} WHERE regexpLike(note, '{n}$') OR kind ILIKE 'K{n}%' GROUP BY 1, 2",
	"SELECT paid, ratio, count(*) FROM {t} WHERE {where} GROUP BY ROLLUP (paid, ratio)",
	"SELECT {a}, id FROM {t} WHERE {where} QUALIFY row_number() OVER (PARTITION BY ratio ORDER BY {a} DESC, id) <= 2",
	"SELECT count(*), sum(id) FROM {t} WHERE {a} IN (SELECT {a} FROM orders WHERE id < {n})",
	"SELECT count(*), sum(o.customer), max(o.note) FROM (SELECT id FROM {t} WHERE {where}) e JOIN orders o ON o.id = e.id",
	"SELECT f.kind, count(*), count(c.hits) FROM firsts f LEFT JOIN counters c ON c.name = f.name WHERE f.id IN (SELECT id FROM {t} WHERE {where}) GROUP BY 1",
	"SELECT {a} FROM orders WHERE id < {n} EXCEPT SELECT {a} FROM {t} WHERE {where}",
	"SET enableNullHandling = false; SELECT count(*), min({a}), max({a}), sum(id) FROM {t} WHERE {where}",
	`SELECT count(*), sum(id) FROM {t} WHERE JSON_MATCH(doc, '"$.n" = {n} OR "$.city" = ''c{n}''')`,
	`SELECT count(*), sum(id) FROM {t} WHERE JSON_MATCH(doc, '"$.items[*].sku" = ''s{n}'' AND "$.items[*].qty" > 1') OR {where}`,
	`SELECT count(*), sum(id) FROM {t} WHERE JSON_MATCH(doc, '"$.rare{n}" IS NULL AND "$.mixed" = 1') AND {where}`,
	"SELECT jsonExtractScalar(doc, '$.city', 'STRING', 'none'), sum(jsonExtractScalar(doc, '$.n', 'LONG')) FROM {t} WHERE {where} GROUP BY 1",
	"SELECT jsonPathString(doc, '$.mixed'), count(*) FROM {t} WHERE jsonExtractScalar(doc, '$.items[0].qty', 'INT') < {n} GROUP BY 1",
	"SELECT * FROM totals WHERE orders > {n} - 5",
}

func (q *questioner) unmodelled(template string) modelQuery {
	sql := strings.NewReplacer("{t}", q.name, "{where}", q.condition(1).sql, "{a}", q.column(isSingle).name, "{b}", q.column(isSingle).name,
		"{n}", fmt.Sprint(1+skewed(q.Rand)%30)).Replace(template)
	return modelQuery{sql: sql, ordered: strings.Contains(template, " LIMIT ")}
}

func (q *questioner) queries() []modelQuery {
	queries := []modelQuery{q.rowsWhere(modelCondition{"true", func(modelRow) truth { return isTrue }})}
	for i := range 2 * len(q.columns) {
		if queries = append(queries, q.totals(i%8 == 0)); i%8 == 0 && q.key != nil {
			queries = append(queries, q.lookUp())
		}
	}
	if len(q.columns) > len(wideColumns) {
		for _, template := range unmodelledQueries {
			queries = append(queries, q.unmodelled(template))
		}
	}
	return queries
}
