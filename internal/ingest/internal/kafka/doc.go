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
// source.go has the life of a source, place.go how a partition becomes ready, gap.go what stops it and how it goes on,
// and ledger.go what it stores. fetch.go and ahead.go read, within the memory of allowance.go, and unpack.go and
// bulky.go take the batches apart. await.go, inquiry.go and health.go serve those who ask how far it is. Under all
// that, layout.go, metadata.go and cluster.go ask the brokers, over the connections of connect.go, patience.go and
// security.go. peek.go reads a few records with no table.
//
// A replica in a cluster reads one shard's partitions, perhaps up to a limit (replica.go), and goes over a gap to
// offsets that it is given (extent.go). Its pushes come through a topic of their own: pushes.go keeps those topics,
// pushwrite.go writes to one, pushread.go reads one, and pushwatch.go tells all the readers when to.
package kafka
