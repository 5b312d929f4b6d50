package main

// The shop's tables, as Gamay and Pinot declare them. All three are upsert tables.
const (
	upsertTable = `{"tableName": %q, "tableType": "REALTIME", "upsertConfig": {"mode": "FULL"}}`

	// ordersIndexes are those that a user of Pinot would name for the queries.
	ordersIndexes = `"tableIndexConfig": {
		"invertedIndexColumns": ["status", "country", "channel", "customer_id", "product_id"],
		"rangeIndexColumns": ["amount", "created_at"],
		"bloomFilterColumns": ["id", "reference"],
		"jsonIndexColumns": ["attributes"],
		"noDictionaryColumns": ["amount", "note", "attributes"]
	}`
	ordersUpserts   = `"upsertConfig": {"mode": "FULL", "comparisonColumns": ["version"], "deleteRecordColumn": "deleted"}`
	ordersTable     = `{"tableName": "orders", "tableType": "REALTIME", ` + ordersIndexes + `, ` + ordersUpserts + `}`
	appendOnlyTable = `{"tableName": "orders", "tableType": "REALTIME", ` + ordersIndexes + `}`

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
			{"name": "note", "dataType": "STRING", "notNull": true},
			{"name": "reference", "dataType": "STRING", "notNull": true},
			{"name": "attributes", "dataType": "JSON", "notNull": true},
			{"name": "version", "dataType": "INT", "notNull": true},
			{"name": "deleted", "dataType": "BOOLEAN", "notNull": true}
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
)
