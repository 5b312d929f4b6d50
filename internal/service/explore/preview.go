package explore

import (
	"context"
	"time"

	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/query"
	"github.com/gamay-db/gamay/internal/refusal"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/table"
)

const previewPatience = 15 * time.Second

// A Preview is a table in memory that has taken the first records of its topic. A broker can query it as it does
// a server.
type Preview struct {
	Messages int
	Snapshot *table.Snapshot
}

// Preview lends work what a table config would make of some pasted messages, or without any of its topic's first ones.
// It stores nothing. A nil schema stands for the stored one.
func (e Explorer) Preview(ctx context.Context, columns *schema.Schema, config *schema.Table, pasted []ingest.Record, messages int, work func(*Preview) error) error {
	def, err := define.Given(columns, config, e.State)
	if err != nil {
		return err
	}
	store, read, err := e.fillPreview(ctx, def, pasted, messages)
	if err != nil {
		return err
	}
	defer store.Close()
	snapshot, err := store.Pin()
	if err != nil {
		return err
	}
	defer snapshot.Release()
	return work(&Preview{read, snapshot})
}

func (e Explorer) fillPreview(ctx context.Context, def *schema.Definition, pasted []ingest.Record, messages int) (store *table.Table, read int, err error) {
	ctx, cancel := context.WithTimeout(ctx, previewPatience)
	defer cancel()
	if len(pasted) > 0 {
		store, err = ingest.PreviewPush(ctx, def, e.Options, pasted)
		return store, len(pasted), err
	}
	if def.Stream == nil {
		return nil, 0, define.ErrNoStream(def.Name)
	}
	if store, read, err = ingest.Preview(ctx, def, e.Options, messages); err != nil {
		err = refusal.New(refusal.ErrUnavailable, "Cannot read topic %q: %w", def.Stream.Topic, err)
	}
	return store, read, err
}

// TableNames returns the name of the one table.
func (p *Preview) TableNames() []string { return []string{p.Snapshot.Definition.Name} }

// Definition returns the definition of the one table.
func (p *Preview) Definition(name string) (*schema.Definition, bool) {
	if def := p.Snapshot.Definition; name == def.Name {
		return def, true
	}
	return nil, false
}

// Statistics describes the snapshot.
func (p *Preview) Statistics(context.Context, string) *query.Statistics {
	return query.Measure(p.Snapshot)
}

// AwaitSource has nothing to wait for.
func (p *Preview) AwaitSource(context.Context, string) error { return nil }

// Execute runs a fragment of a query on the snapshot.
func (p *Preview) Execute(ctx context.Context, fragment *query.Fragment) (*query.Part, error) {
	return fragment.Run(ctx, map[string]*table.Snapshot{p.Snapshot.Definition.Name: p.Snapshot})
}
