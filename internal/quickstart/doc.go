// Package quickstart is the demo behind `gamay quickstart`: a Kafka-protocol broker in memory, and a simulated shop
// whose changes are written to it the way Debezium's PostgreSQL connector would write them.
//
// It stands where a user's database and Kafka would, and reaches the server only as a user does: the tables are
// created by posting the files in examples to the HTTP API.
//
// The demo can be left running. The shop holds a bounded number of rows and the topics are compacted, so a table that
// is created hours later still ends up equal to the shop.
//
// Start reading at demo.go. shop.go is the simulation, rows.go its tables, and debezium.go the wire format.
package quickstart
