// Gamay is a realtime OLAP server: it keeps an exact, columnar copy of a database from its Debezium change stream,
// and answers SQL over Apache Pinot's HTTP API.
//
// Run gamay help for the commands. Every flag can also be set by a variable: GAMAY_DATA_DIR for --data-dir.
//
// This package holds only flags and wiring, in a file for each command. main.go lists them. serve.go starts a server,
// and member.go makes it a member of a cluster. The other commands are its clients, and share client.go.
package main
