package state

import (
	"bytes"
	"maps"
	"slices"
	"time"
)

// A Generation is one filling of a table. Its id is random, so it never meets another's files, checkpoints or pushes.
type Generation struct {
	ID      string      `json:"id"`
	Table   string      `json:"table"`
	Created time.Time   `json:"created"`
	Shards  []Placement `json:"shards"` // their number never changes
	// Replication is how many replicas each shard should have.
	Replication int `json:"replication"`
	// Rebuilt generations read their topic from the beginning, whatever the config says.
	Rebuilt bool `json:"rebuilt,omitempty"`

	Starts map[string]Starts `json:"starts,omitempty"` // by topic
	Floor  Floor             `json:"floor,omitzero"`

	// Steps is never empty, and its numbers follow each other. The first is fixed, and no checkpoint is before it.
	Steps []Step `json:"steps"`
	// LeastStep is the step before which a replica has less than the previous generation had, and must not answer.
	LeastStep uint64 `json:"leastStep,omitempty"`
	// Repositioned is the latest fixed step that moves over a gap, or 0.
	Repositioned uint64      `json:"repositioned,omitempty"`
	Reloads      []ReloadJob `json:"reloads,omitempty"` // the latest few, which outlive their steps
}

// A Placement is the servers that hold a shard.
type Placement struct {
	Members []string `json:"members"`
	// Founders are those of them that the shard was first placed on. They serve at once, and others once caught up.
	Founders []string `json:"founders,omitempty"`
	// Leaving is the one of them whose replica is being moved to another, if any. It serves until it is dropped.
	Leaving string `json:"leaving,omitempty"`
}

// Has reports whether a member holds the shard.
func (p Placement) Has(member string) bool { return slices.Contains(p.Members, member) }

// Clone returns a copy that may be changed.
func (p Placement) Clone() Placement {
	return Placement{slices.Clone(p.Members), slices.Clone(p.Founders), p.Leaving}
}

// A ReloadJob names a step that reloads.
type ReloadJob struct {
	ID    string    `json:"id"`
	Step  uint64    `json:"step"`
	Began time.Time `json:"began"`
}

// A Shard names one shard of a generation.
type Shard struct {
	Generation string
	Number     int
}

// A Replica names one server's copy of a shard.
type Replica struct {
	Shard
	Member string
}

// Shard returns the name of one of the generation's shards.
func (g *Generation) Shard(number int) Shard { return Shard{g.ID, number} }

// Replicas returns the replicas that are placed, by shard.
func (g *Generation) Replicas() (replicas []Replica) {
	for number, placement := range g.Shards {
		for _, member := range placement.Members {
			replicas = append(replicas, Replica{g.Shard(number), member})
		}
	}
	return replicas
}

// AddStarts records where partitions of a topic begin.
func (g *Generation) AddStarts(topic string, starts Starts) {
	all := Starts{}
	maps.Copy(all, g.Starts[topic])
	maps.Copy(all, starts)
	if g.Starts == nil {
		g.Starts = map[string]Starts{}
	}
	g.Starts[topic] = all
}

// Clone returns a copy whose lists and maps may be changed. The texts and offsets in them are still shared.
func (g *Generation) Clone() *Generation {
	clone := *g
	clone.Shards, clone.Steps, clone.Reloads = slices.Clone(g.Shards), slices.Clone(g.Steps), slices.Clone(g.Reloads)
	clone.Starts = maps.Clone(g.Starts)
	for i := range clone.Shards {
		clone.Shards[i] = clone.Shards[i].Clone()
	}
	return &clone
}

// Packed returns the generation as it is stored: without the texts that a step shares with the one before.
func (g *Generation) Packed() *Generation {
	packed := g.Clone()
	for i := 1; i < len(g.Steps); i++ {
		if bytes.Equal(g.Steps[i].Schema, g.Steps[i-1].Schema) {
			packed.Steps[i].Schema = nil
		}
		if bytes.Equal(g.Steps[i].Config, g.Steps[i-1].Config) {
			packed.Steps[i].Config = nil
		}
	}
	return packed
}

// Unpack undoes Packed, in place.
func (g *Generation) Unpack() {
	for i := 1; i < len(g.Steps); i++ {
		if g.Steps[i].Schema == nil {
			g.Steps[i].Schema = g.Steps[i-1].Schema
		}
		if g.Steps[i].Config == nil {
			g.Steps[i].Config = g.Steps[i-1].Config
		}
	}
}
