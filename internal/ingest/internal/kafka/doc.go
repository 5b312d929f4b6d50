// Package kafka reads a table's topic into its pipeline.
//
// There is no consumer group. A partition's position is its cursor in the table, committed with the rows, and a
// source only ever starts from there. It never resets: when the next offset or the topic itself is gone, it stops
// and says so. Every other fault is retried, and shown as the source's problem meanwhile.
//
// franz-go keeps the connections and parses the record batches, but the fetches are issued here and not by its
// consumer, for three reasons. The consumer does not tell how far it has read past records that it hides, which
// AwaitSource needs on compacted topics. It inflates a whole response at once, and Debezium's JSON inflates twenty
// times over; here one batch at a time goes into a reused buffer. And a new partition does not have to wait for
// the long poll that is under way.
//
// Start with source.go, the life of a source. The rest:
//
//	place.go       how a partition becomes ready; ledger.go is what the table stores of it
//	gap.go         what stops a source; reposition.go is how it goes on
//	fetch.go       reading from one leader, one request early (ahead.go) and within a memory bound (allowance.go)
//	unpack.go      taking batches apart, with inflate.go; bulky.go does so a record at a time
//	await.go       how far a source is, by way of inquiry.go and health.go
//	ask.go         requests to the leaders, which layout.go and metadata.go find
//	connect.go     the connections, with patience.go, security.go and jaas.go
//	peek.go        a few records with no table, by the plain fetches of span.go; extent.go gives a topic's bounds
//
// A replica in a cluster reads one shard's partitions, perhaps up to a limit (replica.go). Its pushes come through a
// topic of their own, as the records of pushrecord.go: pushes.go keeps those topics, pushwrite.go writes to one,
// pushread.go reads one, and pushwatch.go tells all the readers when to.
package kafka
