package main

func groups() []query {
	return []query{
		{"hourly in December", `
			SELECT dateTrunc('hour', created_at) AS bucket, count(*), sum(amount) FROM orders
			WHERE created_at >= '2025-12-01 00:00:00' AND channel = 'web'
			GROUP BY dateTrunc('hour', created_at) ORDER BY bucket`},
		{"hour of day", `
			SELECT hour(created_at) AS h, channel, avg(amount) FROM orders GROUP BY hour(created_at), channel ORDER BY h, channel`},
		{"price bands", `
			SELECT floor(amount / 100) AS band, count(*) FROM orders GROUP BY floor(amount / 100) ORDER BY band`},
		{"repeat purchases", `
			SELECT customer_id, product_id, count(*) AS purchases FROM orders
			GROUP BY customer_id, product_id ORDER BY purchases DESC, customer_id, product_id LIMIT 10`},
		{"common notes", `
			SELECT note, count(*) AS uses FROM orders WHERE channel = 'app' GROUP BY note ORDER BY uses DESC, note LIMIT 10`},
		{"distinct overall", `
			SELECT count(DISTINCT customer_id), count(DISTINCT product_id) FROM orders`},
		{"distinct references", `
			SELECT count(DISTINCT reference) FROM orders WHERE created_at >= '2025-10-01 00:00:00'`},
		{"exact percentile", `
			SELECT channel, percentileCont(amount, 0.95) FROM orders GROUP BY channel ORDER BY channel`},
	}
}

func documents() []query {
	return []query{
		{"JSON group", `
			SELECT ` + jsonOS + ` AS os, count(*), sum(amount) FROM orders GROUP BY ` + jsonOS + ` ORDER BY os`},
		{"JSON number", `
			SELECT count(*), avg(` + jsonGrams + `) FROM orders WHERE country = 'US' AND ` + jsonGrams + ` > 5000`},
		{"JSON match", `
			SELECT count(*), sum(amount) FROM orders WHERE ` + jsonCampaign},
		{"JSON array match", `
			SELECT status, count(*) FROM orders WHERE ` + jsonTag + ` GROUP BY status ORDER BY status`},
	}
}
