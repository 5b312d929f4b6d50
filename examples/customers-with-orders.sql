-- One row a customer, with their orders as a JSON list.
SELECT c.id, c.account, coalesce(o.orders, JSON_ARRAY()) AS orders
FROM customers c
LEFT JOIN (
  SELECT customer_id, JSON_ARRAYAGG(JSON_OBJECT('id': id, 'status': status, 'amount': amount) ORDER BY id) AS orders
  FROM orders
  GROUP BY customer_id
) o ON o.customer_id = c.id
ORDER BY c.id
