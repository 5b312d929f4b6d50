package registry

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/cluster/kv"
	"github.com/gamay-db/gamay/internal/cluster/state"
)

// A View is the whole cluster at one revision. Nothing in it may be changed. A generation that has not changed is the
// same pointer in the next view, unless all was read again.
type View struct {
	// Revision is that of the latest update, and the same on every member that has seen it. What is kept under
	// leases changes without it.
	Revision int64
	Cluster  state.Cluster

	Schemas     map[string]json.RawMessage
	Tables      map[string]state.Table
	Views       map[string]state.View
	Generations map[string]*state.Generation // those of tables and of running rebuilds
	Dropped     map[string]state.Dropped
	Checkpoints map[state.Shard]state.Checkpoint

	Members    map[string]state.Member
	Present    map[string]state.Presence
	Reports    map[state.Replica]state.Report
	Holders    map[state.Shard]state.Holder
	Controller state.Holder // zero if there is none

	catalog  *catalog.State
	founded  int64    // the revision of the cluster's own record
	seen     int64    // etcd's revision, up to which the view has every change
	updates  []string // the ids in the head
	outdated chan struct{}
}

// Outdated is closed once there is a later view.
func (v *View) Outdated() <-chan struct{} { return v.outdated }

// Catalog returns the schemas, tables and views as a standalone server keeps them, with generations in place of folders. It
// is the same pointer for as long as none of them changes.
func (v *View) Catalog() *catalog.State { return v.catalog }

// GenerationOf returns the generation that queries of a table read, or nil if there is no such table.
func (v *View) GenerationOf(table string) *state.Generation {
	return v.Generations[v.Tables[table].Generation]
}

// IsPresent reports whether a member holds its lease.
func (v *View) IsPresent(member string) bool {
	_, present := v.Present[member]
	return present
}

// NameOf returns what messages call a member, even one that has been forgotten.
func (v *View) NameOf(id string) string {
	if member, known := v.Members[id]; known {
		return member.String()
	}
	return id
}

// with returns the view after some changes. It fails on a record that it cannot read, which must not pass for absent.
func (v *View) with(changes []kv.Entry) (*View, error) {
	next := *v
	next.outdated = make(chan struct{})
	copied := map[string]bool{}
	var damage error
	for _, entry := range changes {
		next.seen = max(next.seen, entry.Modified)
		name := entry.Key[strings.IndexByte(entry.Key, '/')+1:]
		folder := strings.TrimSuffix(entry.Key, name)
		if err := next.apply(edit{entry, copied[folder]}, folder, name); err != nil && damage == nil {
			damage = fmt.Errorf("the key %q in etcd is damaged: %w", entry.Key, err)
		}
		copied[folder] = true
	}
	if next.Cluster.Format > state.Format {
		return nil, fmt.Errorf("the cluster's records have format version %d, from a later release; this one reads up to %d", next.Cluster.Format, state.Format)
	}
	if next.catalog == nil || copied[schemasFolder] || copied[tablesFolder] || copied[viewsFolder] {
		next.catalog = &catalog.State{Schemas: next.Schemas, Tables: make(map[string]catalog.Table, len(next.Tables))}
		for name, view := range next.Views {
			next.catalog.SetView(name, catalog.View{Statement: view.Statement})
		}
		for name, table := range next.Tables {
			next.catalog.Tables[name] = catalog.Table{Folder: table.Generation, Config: table.Config, Pause: table.Pause}
		}
	}
	if damage == nil && (copied[tablesFolder] || copied[generationsFolder]) {
		damage = next.checkTables()
	}
	return &next, damage
}

// checkTables finds keys that were removed by hand.
func (v *View) checkTables() error {
	for name, table := range v.Tables {
		if v.Generations[table.Generation] == nil || table.Rebuild.IsRunning() && v.Generations[table.Rebuild.Generation] == nil {
			return fmt.Errorf("the table %q in etcd lacks its generation; restore that key, or remove %q", name, tablesFolder+name)
		}
	}
	return nil
}

// An edit is a change to a map that may still be shared with the view before.
type edit struct {
	kv.Entry
	owned bool
}

// apply ignores the keys that it does not know, so that a later release can add some.
func (v *View) apply(e edit, folder, name string) (err error) {
	switch folder {
	case "":
		return v.applySingle(e.Entry)
	case schemasFolder:
		return set(&v.Schemas, name, e)
	case tablesFolder:
		return set(&v.Tables, name, e)
	case viewsFolder:
		if err = set(&v.Views, name, e); err == nil && v.Views[name].IsMaterialized() && len(v.Views[name].Inputs) == 0 {
			return errors.New("it has no inputs")
		}
	case generationsFolder:
		if err = set(&v.Generations, name, e); err == nil && e.Exists() {
			g := v.Generations[name]
			if g == nil || len(g.Steps) == 0 || len(g.Shards) == 0 {
				return errors.New("it has no steps or no shards")
			}
			g.Unpack()
		}
	case droppedFolder:
		return set(&v.Dropped, name, e)
	case checkpointsFolder:
		return set(&v.Checkpoints, parseReplica(name).Shard, e)
	case membersFolder:
		return set(&v.Members, name, e)
	case presentFolder:
		return set(&v.Present, name, e)
	case reportsFolder:
		return set(&v.Reports, parseReplica(name), e)
	case holdersFolder:
		shard := parseReplica(name).Shard
		if err = set(&v.Holders, shard, e); err == nil && e.Exists() {
			v.Holders[shard] = state.Holder{Member: v.Holders[shard].Member, Term: state.Term(e.Modified)}
		}
	}
	return err
}

func (v *View) applySingle(e kv.Entry) (err error) {
	switch e.Key {
	case clusterKey:
		v.Cluster, err = decode[state.Cluster](e)
		v.founded = e.Modified
	case headKey:
		v.updates, err = decode[[]string](e)
		v.Revision = e.Modified
	case controllerKey:
		v.Controller, err = decode[state.Holder](e)
		v.Controller.Term = state.Term(e.Created)
	}
	return err
}

func set[K comparable, V any](records *map[K]V, key K, e edit) (err error) {
	if !e.owned {
		own := make(map[K]V, len(*records)+1)
		maps.Copy(own, *records)
		*records = own
	}
	if e.Exists() {
		(*records)[key], err = decode[V](e.Entry)
	} else {
		delete(*records, key)
	}
	return err
}

// decode returns the zero record for a key that does not exist.
func decode[T any](e kv.Entry) (record T, err error) {
	if e.Exists() {
		err = json.Unmarshal(e.Value, &record)
	}
	return record, err
}
