package cluster

import (
	"context"
	"time"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/service"
)

// refreshPatience is what a request loses to an etcd that has just gone silent, before the registry knows.
const refreshPatience = time.Second

var _ service.Cluster = (*Member)(nil)

// Catalog returns the schemas, configs and views as this member last heard of them.
func (m *Member) Catalog() *catalog.State { return m.registry.View().Catalog() }

// Refresh waits for the changes that other members have made so far. Without etcd there are none.
func (m *Member) Refresh(ctx context.Context) {
	if m.registry.Contact().Problem == nil {
		ctx, cancel := context.WithTimeout(ctx, refreshPatience)
		defer cancel()
		_, _ = m.registry.Sync(ctx) // the latest view will do
	}
}

// IngestOptions returns the limits and the addresses with which topics are read.
func (m *Member) IngestOptions() ingest.Options { return m.config.Ingest }

// TableNames returns the names of the tables, sorted.
func (m *Member) TableNames() []string { return catalog.Names(m.Catalog().Tables) }
