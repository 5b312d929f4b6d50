// Bench measures Gamay against its targets, beside DuckDB, ClickHouse and a bare Kafka consumer, and prints the results
// of docs/performance.md, which also gives the method.
//
// Start at history.go, the seeded stream that every system takes, and race.go, which compares answers and then times
// queries. Each part_*.go measures some of the targets. The exit status is 1 when an answer differs, a part fails or a
// target is missed.
package main
