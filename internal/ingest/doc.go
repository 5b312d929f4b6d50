// Package ingest fills a table from its Kafka topic or its PostgreSQL slot, and from pushes.
//
// A [Feed] serves one table under one definition. Each kind of source cuts its bytes into messages and writes them
// to the same pipeline, which decodes batches in parallel and applies them in order. A message that cannot become a
// row is rejected alone: it is counted and kept with its reason, and ingest goes on.
//
// In a cluster each copy of each shard has a feed of its own, told so by [Replica], and pushes reach them all through
// a topic ([Pushes]).
//
// Start with feed.go, then push.go. The other files are what else can be asked:
//
//	status.go      how far a feed has come, and what holds it up
//	file.go        a file as the body of a push; file_rows.go gives its rows one by one
//	sample.go      a few records of a topic; preview.go shows the table that they would make
//	extent.go      which topics there are, and where their partitions begin and end
//	reposition.go  going on after a gap
//	postgres.go    mirrors, and their status
//	replica.go     a feed in a cluster; push_topic.go carries its pushes
//	purge.go       a purge that spares what a key change still needs
//	recompute.go   the transforms that a reload runs again
//
// The machinery is in the packages under internal:
//
//	kafka     reads a topic; offsets, gaps and lag; push topics (with unsnap, for Snappy)
//	postgres  reads a slot for several tables; snapshots, cuts and gaps
//	tlsconfig Java's ssl.* settings and stores, for Kafka and the schema registry
//	convert   Avro and nested records, made into the JSON that decode reads (with avro, registry, flatten, jsontext)
//	csvfile   CSV files, made into JSON
//	spelling  numbers and dates in files, as people write them
//	mongo     MongoDB's string documents, made into objects
//	split     finds the messages in a push
//	pipeline  batching, order, and what a message owes to the one before
//	decode    a definition compiled into one pass over a message; transforms, filter and coercion
//	debezium  shapes, positions, logical types and placeholders
//
// The pages under "Get data in" in the README give the rules as users see them.
package ingest
