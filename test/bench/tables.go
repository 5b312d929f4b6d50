package main

import "database/sql/driver"

// The shop's tables, as each system declares them. In Gamay all three are upsert tables.
const (
	upsertTable = `{"tableName": %q, "tableType": "REALTIME", "upsertConfig": {"mode": "FULL"}}`

	ordersSchema = `{
		"schemaName": "orders",
		"enableColumnBasedNullHandling": true,
		"primaryKeyColumns": ["id"],
		"dimensionFieldSpecs": [
			{"name": "id", "dataType": "LONG", "notNull": true},
			{"name": "customer_id", "dataType": "INT", "notNull": true},
			{"name": "product_id", "dataType": "INT", "notNull": true},
			{"name": "status", "dataType": "STRING", "notNull": true},
			{"name": "country", "dataType": "STRING", "notNull": true},
			{"name": "channel", "dataType": "STRING", "notNull": true},
			{"name": "note", "dataType": "STRING", "notNull": true}
		],
		"metricFieldSpecs": [
			{"name": "quantity", "dataType": "INT", "notNull": true},
			{"name": "amount", "dataType": "DOUBLE", "notNull": true},
			{"name": "discount", "dataType": "DOUBLE"}
		],
		"dateTimeFieldSpecs": [
			{"name": "created_at", "dataType": "TIMESTAMP", "notNull": true,
			 "format": "1:MILLISECONDS:TIMESTAMP", "granularity": "1:MILLISECONDS"}
		]
	}`
	duckOrders = `CREATE TABLE orders (
	id BIGINT NOT NULL, customer_id INTEGER NOT NULL, product_id INTEGER NOT NULL,
	status VARCHAR NOT NULL, country VARCHAR NOT NULL, channel VARCHAR NOT NULL,
	quantity INTEGER NOT NULL, amount DOUBLE NOT NULL, discount DOUBLE,
	created_at TIMESTAMP NOT NULL, note VARCHAR NOT NULL)`

	customersSchema = `{
		"schemaName": "customers",
		"enableColumnBasedNullHandling": true,
		"primaryKeyColumns": ["id"],
		"dimensionFieldSpecs": [
			{"name": "id", "dataType": "INT", "notNull": true},
			{"name": "name", "dataType": "STRING", "notNull": true},
			{"name": "email", "dataType": "STRING", "notNull": true},
			{"name": "country", "dataType": "STRING", "notNull": true},
			{"name": "tier", "dataType": "STRING", "notNull": true}
		],
		"dateTimeFieldSpecs": [
			{"name": "signed_up_at", "dataType": "TIMESTAMP", "notNull": true,
			 "format": "1:MILLISECONDS:TIMESTAMP", "granularity": "1:MILLISECONDS"}
		]
	}`
	duckCustomers = `CREATE TABLE customers (
	id INTEGER NOT NULL, name VARCHAR NOT NULL, email VARCHAR NOT NULL,
	country VARCHAR NOT NULL, tier VARCHAR NOT NULL, signed_up_at TIMESTAMP NOT NULL)`

	productsSchema = `{
		"schemaName": "products",
		"enableColumnBasedNullHandling": true,
		"primaryKeyColumns": ["id"],
		"dimensionFieldSpecs": [
			{"name": "id", "dataType": "INT", "notNull": true},
			{"name": "name", "dataType": "STRING", "notNull": true},
			{"name": "category", "dataType": "STRING", "notNull": true}
		],
		"metricFieldSpecs": [{"name": "cost", "dataType": "DOUBLE", "notNull": true}]
	}`
	duckProducts = `CREATE TABLE products (
	id INTEGER NOT NULL, name VARCHAR NOT NULL, category VARCHAR NOT NULL, cost DOUBLE NOT NULL)`
)

// A record is a row of one of the tables.
type record interface {
	appendJSON(dst []byte) []byte
	values() []driver.Value
}
