package cluster

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/gamay-db/gamay/internal/cluster/control"
	"github.com/gamay-db/gamay/internal/cluster/route"
	"github.com/gamay-db/gamay/internal/refusal"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/service"
	"github.com/gamay-db/gamay/internal/table"
)

// A clusterTable adds what the catalog knows to what the replicas do.
type clusterTable struct {
	route.Table
	member *Member
	name   string
	found  *schema.Definition // for a table that is deleted while it is in use
}

// Table returns the table of exactly this name.
func (m *Member) Table(name string) (service.Table, error) {
	def, found := m.router.Definition(name)
	if !found {
		return nil, refusal.Missing("Table", name, m.Catalog().Tables)
	}
	return clusterTable{m.router.Table(name), m, name, def}, nil
}

func (t clusterTable) Name() string { return t.name }

func (t clusterTable) Definition() *schema.Definition {
	def, _ := t.member.router.Definition(t.name)
	return cmp.Or(def, t.found)
}

func (t clusterTable) Status(ctx context.Context) service.Status {
	status, v := t.Table.Status(ctx), t.member.registry.View()
	g := v.GenerationOf(t.name)
	if g == nil {
		return status
	}
	status.Warnings = append(status.Warnings, warningsOf(v, g)...)
	if wanted := t.Definition().Shards; wanted > 0 && wanted != len(g.Shards) {
		status.Warnings = append(status.Warnings, fmt.Sprintf("segmentsConfig.shards is %d, but the table keeps %d until it is rebuilt", wanted, len(g.Shards)))
	}
	return status
}

func (t clusterTable) RebuildStatus(ctx context.Context) service.RebuildStatus {
	for {
		status, generation := control.RebuildStatus(t.member.registry.View(), t.name)
		if generation == "" {
			return status
		}
		filling := t.member.router.GenerationStatus(ctx, generation)
		if now, same := control.RebuildStatus(t.member.registry.View(), t.name); same != generation || now.State != status.State {
			continue // it has ended meanwhile
		}
		if status.Rows = filling.Rows; status.State == service.RebuildRunning {
			status.Lag, status.Problem = filling.Lag, cmp.Or(status.Problem, filling.Problem)
		}
		return status
	}
}

func (t clusterTable) Purge(ctx context.Context, forgetDeletes bool) (table.Purged, error) {
	return t.member.Purge(ctx, t.name, forgetDeletes)
}

// Hosted returns the replicas on this member, except those that a rebuild is filling.
func (m *Member) Hosted() (hosted []service.Hosted) {
	if m.host == nil {
		return nil
	}
	v := m.registry.View()
	for _, replica := range m.host.Replicas() {
		def, found := m.router.Definition(replica.Table)
		if !found || v.Tables[replica.Table].Generation != replica.Shard.Generation {
			continue
		}
		number := strconv.Itoa(replica.Shard.Number)
		hosted = append(hosted, service.Hosted{
			Table: replica.Table, Shard: number, Folder: replica.Shard.Generation + "/" + number, Streams: def.Stream != nil, Status: replica.Status,
		})
	}
	return hosted
}
