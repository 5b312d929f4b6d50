package main

import (
	"fmt"
	"path/filepath"
)

// clickHouseSettings turn off what would remember a query's result or the rows that passed its filter.
var clickHouseSettings = fmt.Sprintf(`SET max_threads = %d, use_query_cache = 0, use_query_condition_cache = 0,
	join_use_nulls = 1, session_timezone = 'UTC', output_format_json_quote_64bit_integers = 0,
	max_insert_threads = %[1]d, precise_float_parsing = 1, format_tsv_null_representation = 'null'`, threads)

// clickHouseOrders has the narrowest types, a typed column for each JSON path, and the skip indexes that the queries
// gain from. The order key is the id, which ReplacingMergeTree needs, and which is the order of time too.
const clickHouseOrders = `(
	id UInt64, customer_id UInt32, product_id UInt16,
	status LowCardinality(String), country LowCardinality(String), channel LowCardinality(String),
	quantity UInt8, amount Float64, discount Nullable(Float64), created_at DateTime64(3), note String, reference String,
	attributes JSON(device.os LowCardinality(String), device.release UInt8, campaign LowCardinality(String), grams UInt16,
		tags Array(LowCardinality(String))),
	version UInt8, deleted Bool,
	INDEX by_time created_at TYPE minmax GRANULARITY 1,
	INDEX by_amount amount TYPE minmax GRANULARITY 1,
	INDEX by_customer customer_id TYPE bloom_filter(0.001) GRANULARITY 1,
	INDEX by_reference reference TYPE bloom_filter(0.001) GRANULARITY 1,
	INDEX by_note note TYPE ngrambf_v1(5, 32768, 2, 0) GRANULARITY 1)`

// clickHouseLoad returns the statements that load a file of all changes and the small tables of finalRows, and merge
// each table into one part.
func clickHouseLoad(rows, changes string) []string {
	// The merge makes the skip indexes, so making them for each insert too would be wasted.
	statements := []string{"CREATE DATABASE shop", "USE shop", "SET materialize_skip_indexes_on_insert = 0"}
	file := func(name string) string { return "FROM INFILE " + sqlText(name) + " FORMAT TSV" }
	for _, t := range []struct{ name, columns, engine, source string }{
		{"changes", clickHouseOrders, "ReplacingMergeTree(version, deleted)", file(changes)},
		{"orders", clickHouseOrders, "MergeTree", "SELECT * FROM changes FINAL"}, // far quicker than parsing them again
		{"customers", `(id UInt32, name String, email String, country LowCardinality(String), tier LowCardinality(String),
			signed_up_at DateTime64(3), INDEX by_email email TYPE bloom_filter(0.001) GRANULARITY 1)`, "MergeTree", file(filepath.Join(rows, "customers.tsv"))},
		{"products", "(id UInt16, name String, category LowCardinality(String), cost Float64)", "MergeTree", file(filepath.Join(rows, "products.tsv"))},
	} {
		statements = append(statements,
			fmt.Sprintf("CREATE TABLE %s %s ENGINE = %s ORDER BY id SETTINGS old_parts_lifetime = 0", t.name, t.columns, t.engine),
			fmt.Sprintf("INSERT INTO %s %s", t.name, t.source), fmt.Sprintf("OPTIMIZE TABLE %s FINAL", t.name))
	}
	return statements
}
