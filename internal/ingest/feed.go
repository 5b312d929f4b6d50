package ingest

import (
	"cmp"
	"context"
	"errors"
	"log/slog"

	"github.com/gamay-db/gamay/internal/infer"
	"github.com/gamay-db/gamay/internal/ingest/internal/convert"
	"github.com/gamay-db/gamay/internal/ingest/internal/decode"
	"github.com/gamay-db/gamay/internal/ingest/internal/kafka"
	"github.com/gamay-db/gamay/internal/ingest/internal/pipeline"
	"github.com/gamay-db/gamay/internal/ingest/internal/postgres"
	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/table"
)

// Limits bound one message. A message over a limit is rejected.
type Limits struct {
	MessageBytes int // 0 for 64 MiB
	JSONNesting  int // 0 for 512
}

// Options is what a feed needs besides its table's definition.
type Options struct {
	Limits
	// Rewrite maps a broker's host:port, as configured or advertised, to the one to dial.
	Rewrite map[string]string
	// Paused keeps the feed from reading its stream. It still takes pushes and reports its lag.
	Paused bool
	// AddColumns widens the table's definition, for autoAddColumns. It must give up when its context ends.
	AddColumns func(context.Context, []infer.Field) error
	// Replica makes the feed one of several that fill a table in a cluster. It is nil in one process.
	Replica *Replica
	// Mirrors fills a table that reads PostgreSQL; without it, such a table reads nothing. Rebuild starts a rebuild that
	// the source calls for. It must give up when its context ends, and is nil in a table that is itself a rebuild.
	Mirrors *Mirrors
	Rebuild func(ctx context.Context, cause string) error
}

func (o Options) limits() decode.Limits {
	return decode.Limits{MessageBytes: cmp.Or(o.MessageBytes, 64<<20), JSONNesting: cmp.Or(o.JSONNesting, jsonpath.DefaultNesting)}
}

func (o Options) kafka() kafka.Options {
	return kafka.Options{MessageBytes: o.limits().MessageBytes, Rewrite: o.Rewrite, Paused: o.Paused, Replica: o.Replica.kafka()}
}

// Check compiles a definition's transforms and filter, and reads its stream's settings. It opens no file and no
// connection. Its error names the config key and the cause.
func Check(def *schema.Definition) error {
	_, err := decode.Compile(def)
	if err == nil {
		_, err = convert.New(def)
	}
	if err == nil && def.Postgres != nil {
		err = checkPostgres(def.Postgres)
	}
	if err != nil || def.Stream == nil {
		return err
	}
	return kafka.Check(def.Stream)
}

// A Feed fills one table. It is safe for concurrent use.
type Feed struct {
	table    *table.Table
	limits   decode.Limits
	pipeline *pipeline.Pipeline
	source   *kafka.Source    // nil without a stream
	member   *postgres.Member // nil unless it reads PostgreSQL
	pushing  chan struct{}    // holds a token while a push is under way

	replica *follower // nil in one process
}

// Start returns a feed for the table's present definition, and consumes its stream in the background if it has
// one. It never waits for Kafka.
func Start(t *table.Table, o Options, log *slog.Logger) (*Feed, error) {
	f := &Feed{table: t, pushing: make(chan struct{}, 1), limits: o.limits()}
	var err error
	f.pipeline, err = pipeline.New(t, pipeline.Options{Limits: f.limits, AddColumns: o.AddColumns, Replica: o.Replica.pipeline()}, log)
	if err == nil && t.Definition().Stream != nil {
		f.source, err = kafka.Start(t, f.pipeline, o.kafka(), log)
	}
	if err == nil && t.Definition().Postgres != nil && o.Mirrors != nil {
		f.member, err = o.Mirrors.Join(postgres.Table{Store: t, Pipeline: f.pipeline, Paused: o.Paused, AddColumns: o.AddColumns, Rebuild: o.Rebuild})
	}
	if err != nil {
		return nil, err
	}
	if o.Replica != nil {
		f.replica = f.follow(o, log)
	}
	return f, nil
}

// Close stops consuming the stream. A push that is under way goes on, under the definition that it began with;
// in a replica, the next feed goes on with it.
func (f *Feed) Close() {
	if f.member != nil {
		f.member.Leave()
	}
	if f.replica != nil {
		f.replica.close()
	}
	if f.source != nil {
		f.source.Close()
	}
}

// AwaitSource returns once queries see all that the stream held when it was called. It fails at once if the source
// has stopped or is paused. If ctx ends first, the error wraps ctx's and names what is holding the source up.
// A replica first waits for its push topic in the same way.
func (f *Feed) AwaitSource(ctx context.Context) error {
	if f.member != nil {
		return f.member.Await(ctx)
	}
	if r := f.pushReader(); r != nil {
		if err := r.AwaitEnd(ctx); err != nil {
			return err
		}
	}
	if f.source == nil {
		return nil
	}
	return f.source.Await(ctx)
}

// errNoStream is the error of asking for the topic of a table that has none.
var errNoStream = errors.New("the table has no stream")
