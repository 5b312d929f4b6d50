package main

import "fmt"

// relational returns the joins and windows.
func relational(h *history) []query {
	buyer := h.known().customer
	return []query{
		{"by customer country", `
			SELECT c.country, count(*), sum(o.amount) FROM orders o JOIN customers c ON c.id = o.customer_id
			GROUP BY c.country ORDER BY c.country`},
		{"star", `
			SELECT c.country, p.category, count(*), sum(o.amount - o.quantity * p.cost) AS margin, sum(o.amount)
			FROM orders o JOIN customers c ON c.id = o.customer_id JOIN products p ON p.id = o.product_id
			WHERE c.tier = 'gold' AND p.category IN ('books', 'toys', 'games') AND o.status <> 'CANCELLED'
			GROUP BY c.country, p.category ORDER BY c.country, p.category`},
		{"top spenders", `
			SELECT c.id, c.name, count(*) AS purchases, sum(o.amount) AS spent
			FROM customers c JOIN orders o ON o.customer_id = c.id
			GROUP BY c.id, c.name ORDER BY spent DESC, c.id LIMIT 10`},
		{"orders per customer", `
			SELECT purchases, count(*) FROM (
				SELECT c.id, count(o.id) AS purchases
				FROM customers c LEFT JOIN orders o ON o.customer_id = c.id AND o.channel = 'app' GROUP BY c.id
			) t GROUP BY purchases ORDER BY purchases`},
		{"lapsed customers", `
			SELECT tier, count(*) FROM customers c WHERE NOT EXISTS (
				SELECT 1 FROM orders o WHERE o.customer_id = c.id AND o.created_at >= '2025-10-01 00:00:00')
			GROUP BY tier ORDER BY tier`},
		{"customers who return", `
			SELECT country, count(*) FROM customers
			WHERE id IN (SELECT customer_id FROM orders WHERE status = 'RETURNED' AND amount > 100)
			GROUP BY country ORDER BY country`},
		{"one customer's orders", fmt.Sprintf(`
			SELECT c.name, o.id, o.status, o.amount, o.created_at, p.name
			FROM customers c JOIN orders o ON o.customer_id = c.id JOIN products p ON p.id = o.product_id
			WHERE c.email = '%s' ORDER BY o.id`, emailOf(buyer))},
		{"newest orders", fmt.Sprintf(`
			SELECT o.id, o.amount, c.name, c.email FROM orders o LEFT JOIN customers c ON c.id = o.customer_id
			WHERE o.id > %d ORDER BY o.id`, h.inserts-100)},
		{"unusual quantities", `
			SELECT channel, count(*), sum(amount) FROM orders o
			WHERE quantity > 2 * (SELECT avg(quantity) FROM orders i WHERE i.product_id = o.product_id)
			GROUP BY channel ORDER BY channel`},
		{"latest per customer", `
			SELECT status, count(*), sum(amount) FROM (
				SELECT status, amount, row_number() OVER (PARTITION BY customer_id ORDER BY created_at DESC, id DESC) AS n FROM orders
			) t WHERE n = 1 GROUP BY status ORDER BY status`},
		{"running totals", `
			SELECT channel, avg(so_far), max(so_far) FROM (
				SELECT channel, sum(amount) OVER (PARTITION BY customer_id ORDER BY id) AS so_far FROM orders
			) t GROUP BY channel ORDER BY channel`},
		{"change since last", `
			SELECT country, count(earlier), avg(abs(amount - earlier)) FROM (
				SELECT country, amount, lag(amount) OVER (PARTITION BY product_id ORDER BY id) AS earlier FROM orders
				WHERE created_at >= '2025-10-01 00:00:00'
			) t GROUP BY country ORDER BY country`},
		{"best of each category", `
			SELECT category, name, units, place FROM (
				SELECT p.category, p.name, sum(o.quantity) AS units,
					rank() OVER (PARTITION BY p.category ORDER BY sum(o.quantity) DESC) AS place
				FROM orders o JOIN products p ON p.id = o.product_id GROUP BY p.category, p.name
			) t WHERE place <= 3 ORDER BY category, place, name`},
	}
}
