CREATE TABLE customers (
    id      integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name    text NOT NULL,
    country text NOT NULL
);

CREATE TABLE orders (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    customer_id integer NOT NULL REFERENCES customers,
    status      text NOT NULL,
    amount      numeric(10, 2) NOT NULL,
    created_at  timestamptz NOT NULL
);

INSERT INTO customers (name, country)
SELECT 'Customer ' || n, (ARRAY['DE', 'FR', 'JP', 'US'])[1 + n % 4] FROM generate_series(1, 100) AS n;

INSERT INTO orders (customer_id, status, amount, created_at)
SELECT 1 + n % 100, (ARRAY['placed', 'paid', 'shipped'])[1 + n % 3], 5 + n % 997 / 4.0, now() - n * interval '1 minute'
FROM generate_series(1, 10000) AS n;
