// Package postgres tests gamay mirror against a real PostgreSQL, without Kafka. Each test has a database and a Gamay of
// its own.
package postgres
