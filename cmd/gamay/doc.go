// Gamay is a realtime OLAP server: it keeps an exact, columnar copy of a database from its Debezium change stream,
// and answers SQL over Apache Pinot's HTTP API.
//
// Usage:
//
//	gamay quickstart    run a server with a live demo shop
//	gamay serve         run a server on a data folder
//	gamay mirror        create a table for each Debezium topic
//	gamay apply         create or update schemas and tables from JSON files
//	gamay load          load rows from files into a table
//	gamay sql           run SQL, or open a shell
//	gamay backup        copy a running server's data
//	gamay restore       bring a backup back
//	gamay purge         erase what a table has deleted
//	gamay rebuild       fill a table again from its topic
//	gamay version       print the version
//
// Every flag can also be set by a variable: GAMAY_DATA_DIR for --data-dir.
package main
