// Package differential holds Gamay's answers to DuckDB's, on seeded random tables and queries.
//
//	make build && go -C test test ./differential -v -timeout 0 -seed 7 -queries 100000
//
// Every query has exactly one right answer. A LIMIT, a ROWS frame or a row_number comes with an order that leaves
// only equal rows tied. Floating-point values are small multiples of a quarter, so their sums are exact; what must
// round, such as an average, stands only in the outermost select list, and is compared to nine digits.
//
// A query is a tree that prints in both dialects (node_test.go). Where they differ on purpose, the form that is
// printed for DuckDB spells out what Gamay documents. A query on which the two disagree is shrunk, and reported
// with the flags that repeat it. DuckDB has bugs too, so it is first asked again in three other ways; queries that agree
// only then, or that end in an internal error of its own, are counted, and the run fails if they are 1 in 200.
//
// Start with main_test.go. tables_test.go makes the data; query_test.go and the files it leads to make the queries.
package differential
