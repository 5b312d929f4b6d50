package query

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/gamay-db/gamay/internal/vector/vectortest"
)

// A generator writes queries over the tables t, u, v and w, whose answers do not depend on the order of rows.
// Every relation in them has the same five columns, so that any can stand in for another.
type generator struct {
	*rand.Rand
	aliases int
	tables  int // how many more may be read: the plain plan compares every pair of rows
	ctes    []string
}

func (g *generator) pick(texts ...string) string { return vectortest.Pick(g.Rand, texts...) }

func (g *generator) one(in int) bool { return g.IntN(in) == 0 }

func (g *generator) query() string {
	g.aliases, g.tables, g.ctes = 0, 3+g.IntN(3), nil
	with := ""
	if g.one(5) {
		with, g.ctes = "WITH s AS ("+g.rows(1)+") ", []string{"s", "s", "s"}
	}
	return with + g.rows(2)
}

func (g *generator) relation(depth int) (text, alias string) {
	g.aliases++
	alias = fmt.Sprint("r", g.aliases)
	switch {
	case depth > 0 && g.tables > 0 && g.one(3):
		return "(" + g.rows(depth-1) + ") " + alias, alias
	case g.one(15):
		g.tables--
		ranked := "SELECT *, rank() OVER (PARTITION BY kind ORDER BY price) AS place FROM " + g.pick("t", "w")
		return "(SELECT * FROM (" + ranked + ") WHERE place " + g.pick("= 1", "<= 3", "< 3", "IN (2, 4)", "> 2") + ") " + alias, alias
	case g.one(25):
		return "(VALUES (1, 2, 1.5, 'new', 3), (3, NULL, 2.5, '7', 3)) " + alias + "(id, small, price, kind, wide)", alias
	}
	g.tables--
	return g.pick(append([]string{"t", "u", "v", "w"}, g.ctes...)...) + " " + alias, alias
}

// fill gives each @ of a form one of the aliases.
func (g *generator) fill(form string, aliases []string) string {
	for strings.Contains(form, "@") {
		form = strings.Replace(form, "@", g.pick(aliases...)+".", 1)
	}
	return form
}

// key returns a condition that pairs a relation with earlier ones.
func (g *generator) key(alias string, earlier []string) string {
	form := g.pick("$id = @small", "$id = @small", "$small = @id", "$small = @id", "$id = @id", "$small = @small", "$kind = @kind AND $small = @small",
		"$small IS NOT DISTINCT FROM @small", "$id IS NOT DISTINCT FROM @wide", "$price = @small", "$id = @small % 5", "$id = @small + @small",
		"($id = @small OR $id IS NULL AND @small IS NULL)", "$id < @small", "($id = @id AND $small > 3 OR $id = @id AND @kind = 'new')")
	return g.fill(strings.ReplaceAll(form, "$", alias+"."), earlier)
}

func (g *generator) condition(aliases []string, depth int) string {
	switch {
	case g.one(4):
		form := g.pick("%s AND %s", "%s AND %s", "(%s OR %s)", "NOT (%s AND %s)")
		return fmt.Sprintf(form, g.condition(aliases, depth), g.condition(aliases, 0))
	case depth > 0 && g.tables > 0 && g.one(3):
		return g.subquery(aliases, depth-1)
	case g.one(8): // these fail on some rows, unless a guard or a join removes them first
		guard := g.pick("$kind IN ('7', '12') AND CAST($kind AS INT) > 8", "$small <> 0 AND 12 % $small = 0", "12 % $small = 0", "CAST($kind AS INT) > 8")
		return strings.ReplaceAll(guard, "$", g.pick(aliases...)+".")
	}
	op, n := g.pick("=", "<>", "<", "<=", ">", ">=", ">="), g.IntN(9)
	return g.fill(g.pick(fmt.Sprintf("@id %s %d", op, n), fmt.Sprintf("@small %s %d", op, n), fmt.Sprintf("@id IN (%d, 2, 5)", n),
		"@price "+op+" 30", "@kind "+op+" 'new'", "@small "+op+" @id", "coalesce(@small, 3) > 2", "upper(@kind) <> 'PAID'",
		"@small IS NULL", "@small IS NOT NULL", "@id IS NOT NULL", "@wide IS NULL", "(@small > 2) IS NOT TRUE", g.pick("1 = 1", "1 = 1", "1 = 0")), aliases)
}

func (g *generator) subquery(outer []string, depth int) string {
	relation, alias := g.relation(depth)
	from := " FROM " + relation + " WHERE " + g.pick("true", g.condition([]string{alias}, 0))
	correlated := from + " AND " + g.key(alias, outer)
	column, not := alias+g.pick(".id", ".small"), g.pick("", "NOT ")
	return g.fill(g.pick(
		not+"EXISTS (SELECT 1"+correlated+")",
		g.pick("@id ", "@small ")+not+"IN (SELECT "+column+g.pick(from, from, correlated)+")",
		"@small >= (SELECT "+g.pick("count(*)", "min("+column+")")+g.pick(from, correlated)+")",
		"(SELECT "+alias+".small"+from+" AND "+alias+".id = @small) > 2",
		"@small > "+g.pick("ANY", "ALL")+" (SELECT "+column+from+")"), outer)
}

func (g *generator) from(depth int) (text string, aliases []string) {
	text, first := g.relation(depth)
	aliases = []string{first}
	var where []string
	for commas := g.one(4); g.tables > 0 && len(aliases) < 4 && !g.one(3); {
		relation, alias := g.relation(depth)
		on := g.key(alias, aliases)
		if aliases = append(aliases, alias); g.one(4) {
			on += " AND " + g.condition(aliases, 0)
		}
		if commas && len(aliases) < 4 {
			text, where = text+" CROSS JOIN "+relation, append(where, on)
		} else {
			text += " " + g.pick("", "", "", "LEFT ", "LEFT ", "RIGHT ", "FULL ") + "JOIN " + relation + " ON " + on
		}
	}
	if !g.one(3) {
		where = append(where, g.condition(aliases, depth))
	}
	if len(where) > 0 {
		text += " WHERE " + strings.Join(where, " AND ")
	}
	return " FROM " + text, aliases
}

// rows returns a query that has the five columns.
func (g *generator) rows(depth int) string {
	if depth > 0 && g.one(10) {
		return "(" + g.rows(depth-1) + ") " + g.pick("UNION ALL", "UNION ALL", "UNION", "EXCEPT") + " (" + g.rows(depth-1) + ")" + g.top()
	}
	from, aliases := g.from(depth)
	a, b := g.pick(aliases...), g.pick(aliases...)
	items, rest := "@id AS id, @small AS small, @price AS price, @kind AS kind, @wide AS wide", ""
	switch g.IntN(10) {
	case 0, 1, 2:
		key := a + g.pick(".id", ".id", ".small")
		label := g.pick(a+".kind", a+".kind", "upper("+a+".kind)", b+".kind")
		items = fmt.Sprintf("%s AS id, %s AS small, sum(%s.price) AS price, %s AS kind, %s AS wide", key,
			g.pick("count(*)", "count("+b+".wide)", "count(*) FILTER (WHERE "+b+".small > 2)", "count(coalesce("+b+".small, 1))"), b, label,
			g.pick("sum("+b+".wide)", "max("+b+".small)", "count(DISTINCT "+b+".kind)"))
		rest = " GROUP BY " + fmt.Sprintf(g.pick("%s, %s", "%s, %s", "%s, %s", "%s, ROLLUP (%s)", "CUBE (%s, %s)"), key, label)
	case 3:
		call := g.pick("rank()", "rank()", "dense_rank()", "count(*)")
		items = fmt.Sprintf("%s.id AS id, %s OVER (PARTITION BY %s.kind ORDER BY @price) AS small, @price AS price, %[3]s.kind AS kind, @wide AS wide", a, call, b)
	case 4:
		items = "@id AS id, " + g.pick("3", "coalesce(@small, 0)", "@small + 1") + " AS small, @price * 2 AS price, " + g.pick("'new'", "lower(@kind)") + " AS kind, @wide AS wide"
	case 5:
		items = "DISTINCT " + items
	}
	return "SELECT " + g.fill(items, aliases) + from + rest + g.top()
}

func (g *generator) top() string {
	if !g.one(4) {
		return ""
	}
	return " ORDER BY " + g.pick("1", "1 DESC", "3 DESC NULLS LAST", "5") + ", 1, 2, 3, 4, 5 LIMIT " + g.pick("1", "5", "9 OFFSET 2")
}
