package service

import (
	"context"
	"time"
)

// A Cluster is a Service that many processes give together.
type Cluster interface {
	Service
	// Describe returns the members and where the tables lie. It asks the replicas for their lag, but not for long.
	Describe(ctx context.Context) Layout
	// Members is the cheap part of Describe: it asks nobody.
	Members() []Member
	// Drain moves a server's replicas to others and places no more on it, or with false lets it take replicas again.
	// A member is named by its id, its name or its peer address, here and in Remove. Both return its id.
	Drain(ctx context.Context, member string, drain bool) (id string, err error)
	// Remove forgets a member that is not running, so that its replicas are replaced at once.
	Remove(ctx context.Context, member string, force bool) (id string, err error)
}

// A Layout is the answer to GET /cluster. Its lists are never null.
type Layout struct {
	Clustered  bool          `json:"clustered"`
	ID         string        `json:"clusterId,omitempty"`
	Self       string        `json:"self,omitempty"`       // the member that answers
	Controller string        `json:"controller,omitempty"` // the elected one, if there is one
	Warnings   []string      `json:"warnings"`
	Members    []Member      `json:"members"`
	Tables     []TableLayout `json:"tables"`
}

// A Member is one process of a cluster.
type Member struct {
	ID          string   `json:"id"`
	Name        string   `json:"name"`
	Roles       []string `json:"roles"`
	URL         string   `json:"url,omitempty"`
	PeerAddress string   `json:"peerAddress,omitempty"`
	Release     string   `json:"release"`
	Live        bool     `json:"live"`
	Draining    bool     `json:"draining"`
	Replicas    int      `json:"replicas"` // placed on it
}

// A TableLayout is where a table's shards lie.
type TableLayout struct {
	Name        string  `json:"name"`
	Replication int     `json:"replication"` // as configured
	Shards      []Shard `json:"shards"`
	Rebuild     []Shard `json:"rebuild,omitempty"` // of the table that is being filled to take its place
}

// A Shard is the replicas of one part of a table.
type Shard struct {
	Number     int         `json:"shard"`
	Replicas   []Replica   `json:"replicas"`
	Checkpoint *Checkpoint `json:"checkpoint,omitempty"`
}

// A ReplicaState is how far a replica has come.
type ReplicaState string

// Only a ready replica answers queries.
const (
	ReplicaAbsent     ReplicaState = "ABSENT" // its server is not live
	ReplicaStarting   ReplicaState = "STARTING"
	ReplicaRestoring  ReplicaState = "RESTORING"
	ReplicaCatchingUp ReplicaState = "CATCHING_UP"
	ReplicaReady      ReplicaState = "READY"
	ReplicaFailed     ReplicaState = "FAILED"
)

// A Replica is one server's copy of a shard.
type Replica struct {
	Member  string       `json:"member"`
	State   ReplicaState `json:"state"`
	Problem string       `json:"problem,omitempty"`
	Rows    *int64       `json:"rows,omitempty"` // nil if it did not answer, as is Lag
	Lag     *int64       `json:"lag,omitempty"`
}

// A Checkpoint is a shard's latest copy in the deep store.
type Checkpoint struct {
	Taken time.Time `json:"taken"`
	Age   int64     `json:"ageSeconds"`
	Bytes int64     `json:"bytes"`
}
