package service

import (
	"context"
	"slices"
	"strings"
	"time"
)

// A Cluster is a Service that many processes give together.
type Cluster interface {
	Service
	// Refresh waits for the changes that other members have made so far, but only briefly if etcd is away.
	Refresh(ctx context.Context)

	// Members returns the members by name.
	Members() []Member
	// Layout returns the members and where the tables lie, and asks nobody.
	Layout() Layout
	// Describe is Layout with the rows and lag of those replicas that answer in time.
	Describe(ctx context.Context) Layout
	// Standing returns the figures of this member.
	Standing() Standing
	// Hosted returns the replicas on this member, except those that a rebuild is filling.
	Hosted() []Hosted

	// Drain moves a server's replicas to others and places no more on it, or with false lets it take replicas again.
	// A member is named by its id, its name or its peer address, here and in Remove. Both return its id.
	Drain(ctx context.Context, member string, drain bool) (id string, err error)
	// Remove forgets a member that is not running, so that its replicas are replaced at once.
	Remove(ctx context.Context, member string, force bool) (id string, err error)
}

// A Standing is how one member gets on with etcd and with the servers.
type Standing struct {
	Member               string
	FollowsEtcd, Elected bool
	Retries, Hedges      int64
	Received             int64 // bytes
}

// A Hosted is a table, or a replica of one of its shards, that runs in this process.
type Hosted struct {
	Table   string
	Shard   string // its number; empty outside a cluster
	Folder  string // tells it from an earlier table of its name
	Streams bool
	Status  func(context.Context) Status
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

// The roles of members.
const (
	ControllerRole = "controller"
	BrokerRole     = "broker"
	ServerRole     = "server"
)

// Roles lists them all.
var Roles = []string{ControllerRole, BrokerRole, ServerRole}

// A Member is one process of a cluster.
type Member struct {
	ID          string   `json:"id"`
	Name        string   `json:"name"`
	Roles       []string `json:"roles"`
	URL         string   `json:"url,omitempty"`
	BrokerURL   string   `json:"brokerUrl,omitempty"` // where clients send queries
	PeerAddress string   `json:"peerAddress,omitempty"`
	Version     string   `json:"version"`
	Live        bool     `json:"live"`
	Draining    bool     `json:"draining"`
	Replicas    int      `json:"replicas"` // placed on it
}

// Is reports whether the member has a role.
func (m Member) Is(role string) bool { return slices.Contains(m.Roles, role) }

// State returns absent, draining or live.
func (m Member) State() string {
	switch {
	case !m.Live:
		return "absent"
	case m.Draining:
		return "draining"
	}
	return "live"
}

// A TableLayout is where a table's shards lie.
type TableLayout struct {
	Name        string  `json:"tableName"`
	Replication int     `json:"replication"` // as configured
	Shards      []Shard `json:"shards"`
	Rebuild     []Shard `json:"rebuild,omitempty"` // of the table that is being filled to take its place
}

// A Shard is the replicas of one part of a table.
type Shard struct {
	Number     int         `json:"shard"`
	Replicas   []Replica   `json:"replicas"`
	Checkpoint *Checkpoint `json:"checkpoint,omitempty"`
	// CheckpointProblem is why the latest attempt at one failed.
	CheckpointProblem string `json:"checkpointError,omitempty"`
}

// Ready counts the replicas that answer queries.
func (s Shard) Ready() (n int) {
	for _, replica := range s.Replicas {
		if replica.State == ReplicaReady {
			n++
		}
	}
	return n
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

// InWords returns the state as part of a sentence.
func (s ReplicaState) InWords() string {
	return strings.ToLower(strings.ReplaceAll(string(s), "_", " "))
}

// A Replica is one server's copy of a shard.
type Replica struct {
	Member  string       `json:"member"`
	State   ReplicaState `json:"state"`
	Problem string       `json:"error,omitempty"`
	Rows    *int64       `json:"rows,omitempty"` // nil if it did not answer, as is Lag
	Lag     *int64       `json:"lag,omitempty"`
}

// A Checkpoint is a shard's latest copy in the deep store.
type Checkpoint struct {
	Taken time.Time `json:"taken"`
	Age   int64     `json:"ageSeconds"`
	Bytes int64     `json:"bytes"`
}
