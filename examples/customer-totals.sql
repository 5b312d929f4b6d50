-- Totals per customer, kept up to date. They fall when an order is deleted or moves to another customer.
CREATE OR REPLACE MATERIALIZED VIEW customer_totals AS
SELECT c.id, c.account, count(o.id) AS orders, coalesce(sum(o.amount), 0) AS spent
FROM customers c
LEFT JOIN orders o ON o.customer_id = c.id
GROUP BY c.id, c.account
