package state

import (
	"cmp"
	"slices"
	"time"
)

// A Role is a job that a member takes on.
type Role string

// The roles.
const (
	Controller Role = "controller"
	Broker     Role = "broker"
	Server     Role = "server"
)

// A Member is a process of the cluster, whether or not it is running.
type Member struct {
	ID       string `json:"id"`
	Name     string `json:"name,omitempty"` // for people; a member that starts on a wiped disk has it again, with a new ID
	Roles    []Role `json:"roles"`
	Peer     string `json:"peer,omitempty"`   // the host:port at which other members reach a server
	HTTP     string `json:"http,omitempty"`   // the URL of its HTTP API
	Broker   string `json:"broker,omitempty"` // the URL at which clients reach a broker
	Release  string `json:"release,omitempty"`
	Store    string `json:"store,omitempty"`  // its deep store, without secrets
	Pushes   bool   `json:"pushes,omitempty"` // it has a Kafka for pushes
	Draining bool   `json:"draining,omitempty"`
}

// Is reports whether the member has a role.
func (m Member) Is(role Role) bool { return slices.Contains(m.Roles, role) }

// String returns what messages call the member.
func (m Member) String() string { return cmp.Or(m.Name, m.ID) }

// A Presence says that a member is running and in touch with etcd. It ends with the member's lease.
type Presence struct {
	Process string    `json:"process"` // random, and new at each start
	Since   time.Time `json:"since"`
}

// A Term is one tenure of a lease: the revision at which it began. A later tenure has a greater term, and none has 0.
type Term int64

// A Holder is the member that is the controller, or that takes a shard's checkpoints.
type Holder struct {
	Member string `json:"member"`
	Term   Term   `json:"-"`
}
