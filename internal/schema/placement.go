package schema

import "github.com/gamay-db/gamay/internal/schema/internal/document"

// mostCopies bounds replicas and shards, each of which is a record in a cluster's catalog.
const mostCopies = 1024

// readPlacement reads how a cluster spreads the table. As in Pinot, a realtime table's replicasPerPartition wins.
func (t *Table) readPlacement(config *document.Node) {
	t.replication, t.shards = readCount(config.Get("replication"), 0), readCount(config.Get("shards"), 1)
	if n := readCount(config.Get("replicasPerPartition"), 0); n > 0 && !t.offline {
		t.replication = n
	}
}

// readCount returns 0 for an empty value, and leaves a string a string, which is how Pinot shows it.
func readCount(n *document.Node, least int64) int {
	if n.Text() == "" {
		return 0
	}
	return int(n.Detached(n.Text()).Int(least, mostCopies))
}
