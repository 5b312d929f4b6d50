package main

import (
	"fmt"
	"regexp"
	"slices"
)

type query struct{ name, sql string }

// A suite is queries that share a geometric mean.
type suite struct {
	name    string
	queries []query
}

// suites returns the queries whose names match, for so many orders.
func suites(rows int64, only *regexp.Regexp) (chosen []suite) {
	for _, s := range []suite{{"Dashboard", dashboard(rows)}, {"Joins and windows", relational(rows)}} {
		s.queries = slices.DeleteFunc(s.queries, func(q query) bool { return !only.MatchString(s.name) && !only.MatchString(q.name) })
		if len(s.queries) > 0 {
			chosen = append(chosen, s)
		}
	}
	return chosen
}

// dashboard returns the queries for a table of so many rows. They were fixed before any tuning: add to them, but do
// not change one to suit the engine. None can be answered from metadata alone, and each has one right order of rows.
func dashboard(rows int64) []query {
	return []query{
		{"filtered count", `
			SELECT count(*) FROM orders WHERE status = 'SHIPPED' AND amount > 250`},
		{"totals", `
			SELECT sum(amount), sum(quantity), avg(discount), count(discount) FROM orders`},
		{"by status", `
			SELECT status, count(*), sum(amount), avg(quantity) FROM orders GROUP BY status ORDER BY status`},
		{"by country and channel", `
			SELECT country, channel, count(*), sum(amount) FROM orders
			WHERE status IN ('PAID', 'SHIPPED', 'DELIVERED') AND quantity >= 2
			GROUP BY country, channel ORDER BY country, channel`},
		{"daily revenue", `
			SELECT dateTrunc('day', created_at) AS bucket, count(*), sum(amount) FROM orders
			GROUP BY dateTrunc('day', created_at) ORDER BY bucket`},
		{"last week", `
			SELECT channel, count(*), sum(amount), max(amount) FROM orders
			WHERE created_at >= '2025-12-25 00:00:00' GROUP BY channel ORDER BY channel`},
		{"top products", `
			SELECT product_id, sum(quantity) AS units, sum(amount) AS revenue FROM orders
			GROUP BY product_id ORDER BY revenue DESC, product_id LIMIT 10`},
		{"top customers", `
			SELECT customer_id, count(*) AS purchases, sum(amount) AS spent FROM orders
			GROUP BY customer_id ORDER BY spent DESC, customer_id LIMIT 10`},
		{"distinct customers", `
			SELECT channel, count(DISTINCT customer_id) FROM orders GROUP BY channel ORDER BY channel`},
		{"largest orders", `
			SELECT id, customer_id, status, amount, discount, created_at, note FROM orders
			WHERE country = 'DE' ORDER BY amount DESC, id LIMIT 20`},
		{"note search", `
			SELECT count(*), sum(amount) FROM orders WHERE note LIKE '%gift%'`},
		{"conditional totals", `
			SELECT country,
				count(*) FILTER (WHERE status = 'RETURNED') AS returned,
				sum(amount) FILTER (WHERE channel = 'app') AS app_revenue,
				sum(CASE WHEN discount IS NULL THEN amount ELSE amount - discount END) AS net_revenue
			FROM orders GROUP BY country ORDER BY country`},
		{"key lookup", fmt.Sprintf(`
			SELECT id, customer_id, status, quantity, amount, discount, created_at, note FROM orders
			WHERE id = %d`, rows*5/8+1)},
	}
}
