-- Each customer with the list of their orders, kept up to date.
CREATE OR REPLACE MATERIALIZED VIEW customer_orders AS
SELECT c.id, c.account, coalesce(
  JSON_ARRAYAGG(JSON_OBJECT('id': o.id, 'status': o.status, 'amount': o.amount) ORDER BY o.id) FILTER (WHERE o.id IS NOT NULL),
  JSON_ARRAY()) AS orders
FROM customers c
LEFT JOIN orders o ON o.customer_id = c.id
GROUP BY c.id, c.account
