// Package stack runs the real programs that Gamay sits behind: Kafka, Kafka Connect with Debezium, PostgreSQL and
// MariaDB. Each listens on loopback, keeps its files in one temporary folder, and is a child process that ends with
// the Stack or, on Linux, with this process. test/live/install.sh fetches them. Start reading at stack.go.
package stack
