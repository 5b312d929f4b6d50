-- Each customer with their orders, one row an order. A customer without any has one row, with NULLs.
SELECT c.id, c.account, o.id AS order_id, o.status, o.amount
FROM customers c
LEFT JOIN orders o ON o.customer_id = c.id
ORDER BY c.id, o.id
