// Package service is what the HTTP API asks of whoever keeps the tables: a standalone server (internal/server) or a
// member of a cluster (internal/cluster). It also has the work and the refusals that the two share.
//
// No snapshot passes through its interfaces. What they return is plain data that survives encoding/json, since a replica
// sends it to a broker. Each kind has a function that describes one store, such as [StatusOf], and one that merges the
// descriptions of a table's shards, such as [MergeStatus]. Several types are the API's answers as they are, so their
// JSON names must not change.
//
// Start with service.go, and cluster.go for what only a cluster has. status.go, contents.go and history.go describe a
// table, and jobs.go its reloads and rebuilds.
package service
