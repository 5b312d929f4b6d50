package main

import (
	"fmt"
	"strconv"
	"strings"
)

// A query is written for Gamay. Where a peer spells a part of it otherwise, spellings says how.
//
// The queries were fixed before any tuning: add to them, but do not change one to suit the engine. None can be answered
// from metadata alone, and each has one right order of rows.
type query struct{ name, sql string }

// known returns the order that lookups ask for.
func (h *history) known() order { return h.survivor(h.inserts*5/8 + 1) }

// oneTable returns the queries that read only orders.
func oneTable(h *history) []query {
	return append(append(append(dashboard(h), filters(h)...), groups()...), documents()...)
}

func dashboard(h *history) []query {
	known := h.known()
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
			WHERE id = %d`, known.id)},
	}
}

func filters(h *history) []query {
	known := h.known()
	var keys []string
	for i := range int64(50) {
		keys = append(keys, strconv.FormatInt(1+h.inserts*i/50, 10))
	}
	return []query{
		{"fifty keys", `
			SELECT id, status, amount FROM orders WHERE id IN (` + strings.Join(keys, ", ") + `) ORDER BY id`},
		{"reference lookup", `
			SELECT id, status, amount, created_at FROM orders
			WHERE reference = '` + referencePrefix + strconv.FormatUint(known.reference, 36) + `' ORDER BY id`},
		{"customer lookup", fmt.Sprintf(`
			SELECT id, status, amount, created_at, note FROM orders WHERE customer_id = %d ORDER BY id`, known.customer)},
		{"one product", fmt.Sprintf(`
			SELECT country, count(*), sum(amount) FROM orders WHERE product_id = %d GROUP BY country ORDER BY country`, known.product)},
		{"rare combination", `
			SELECT count(*), sum(amount) FROM orders WHERE country = 'NZ' AND channel = 'store' AND status = 'RETURNED'`},
		{"narrow range", `
			SELECT count(*), sum(quantity) FROM orders WHERE amount BETWEEN 900 AND 905`},
		{"broad disjunction", `
			SELECT count(*), sum(amount), min(amount) FROM orders
			WHERE (status <> 'CANCELLED' AND country NOT IN ('US', 'CA')) OR discount > 20`},
		{"computed filter", `
			SELECT count(*), avg(amount) FROM orders WHERE amount / quantity > 150.0001 AND customer_id % 7 = 3`},
		{"newest shipped", `
			SELECT id, customer_id, amount, created_at FROM orders WHERE status = 'SHIPPED' ORDER BY created_at DESC, id LIMIT 50`},
		{"deep page", `
			SELECT id, amount, note FROM orders ORDER BY amount DESC, id LIMIT 20 OFFSET 5000`},
		{"first by text", `
			SELECT note, id FROM orders ORDER BY note, id LIMIT 10`},
		{"rare text", `
			SELECT count(*), sum(amount) FROM orders WHERE note LIKE '%#` + strconv.FormatUint(uint64(known.ticket), 36) + `%'`},
		{"note pattern", `
			SELECT count(*), sum(amount) FROM orders WHERE REGEXP_LIKE(note, '(door|gate) #[0-9]+[a-f]')`},
	}
}
