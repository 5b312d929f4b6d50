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
// Start with scatter.go, which runs a query's fragment, and ask.go. The other files:
//
//	listing.go      the tables' and views' definitions, by which the broker binds queries
//	statistics.go   their statistics, for the planner
//	keys.go         where keys were last found, so that a lookup asks one shard
//	await.go        calls that wait for rows: waitForSource, and pushes
//	table.go        the other calls of the HTTP API, on top of request.go
//	views.go        materialized views, each read through its tables' replicas with a memory of its own, since it lags them
//	view_status.go  how such a view stands on its servers
package route
