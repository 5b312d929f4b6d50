// Package route is the broker's side of a cluster: it takes each call to a table to the replicas that can answer it.
//
// A router keeps three promises.
//
//   - An answer is whole or an error. One replica of every shard is asked, and if it fails or falls silent, another
//     (ask.go, choose.go).
//   - No answer goes backwards. The router remembers how far each shard had come in its answers, and accepts no less
//     (memory.go), even from a generation that a rebuild has swapped in (succession.go).
//   - A truncate never shows in parts. Shards that answered from before one that another had met are asked again
//     (scatter.go).
//
// It goes by the registry's latest view, and needs nothing else of etcd. What a view says of a server only decides the
// order in which replicas are tried.
//
// table.go has the calls of the HTTP API, keys.go spares shards a lookup, and statistics.go serves the planner.
// views.go has a materialized view asked for as its tables are, with a memory of its own, since it follows them by a moment.
package route
