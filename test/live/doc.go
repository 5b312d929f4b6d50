// Package live holds Gamay to real Kafka, Kafka Connect, Debezium, PostgreSQL and MariaDB. Run it with
// `make test-live`, which builds bin/gamay and installs the rest. The tests share one stack and run in turn.
//
// Start reading at replica_test.go. ARGS=-seed=N gives it another workload, and ARGS=-capture rewrites the records that
// package ingest replays in `make test`.
package live
