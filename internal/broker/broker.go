package broker

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/machine"
	"github.com/gamay-db/gamay/internal/query"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/sql"
)

// Tables is what a broker knows of the tables, wherever their rows are.
type Tables interface {
	// TableNames returns the names of the tables. Only an offline table's has a suffix.
	TableNames() []string
	// Definition returns the table that has exactly this name.
	Definition(table string) (*schema.Definition, bool)
	// Statistics describes a table as it was a moment ago, or returns nil if it cannot.
	Statistics(ctx context.Context, table string) *query.Statistics
	// AwaitSource returns once the table holds everything that its source holds now.
	AwaitSource(ctx context.Context, table string) error
}

// A Server holds all the tables, in the broker's process.
type Server interface {
	Tables
	// Execute runs a fragment on one snapshot of each of its tables.
	Execute(ctx context.Context, fragment *query.Fragment) (*query.Part, error)
}

// A Router reaches the tables of a cluster.
type Router interface {
	Tables
	query.Layout
	// Scatter is a [query.Scatter] that also names the server of each part.
	Scatter(ctx context.Context, fragment *query.Fragment) ([]*query.Part, error)
}

// A ViewStore keeps the statements that made the views, durably, by name.
type ViewStore interface {
	// Views returns all of them. The caller must not change the map.
	Views() map[string]string
	// PutView adds or replaces a view, unless its name is not valid or a query could take it for a table's.
	PutView(name, statement string) error
	// DropView removes the view that has exactly this name.
	DropView(name string) error
}

// A Materializer is a ViewStore that runs the materialized views that it is given. Its [Tables] read and await them by
// name, as they do tables. Any other store is given none.
type Materializer interface {
	// Materialized describes the rows of the view of exactly this name, or returns nil if it is not materialized.
	Materialized(name string) (*schema.Definition, error)
}

// Settings hold for every query. A zero field takes its default.
type Settings struct {
	Timeout    time.Duration // of a query that sets none; 10 s
	ResultRows int           // 1,000,000
	Memory     int64         // of all queries together; 40% of what the process may use
	Running    int           // queries at once; twice the cores, and at least four
	Queued     int           // queries that wait for a turn; 1,000
	SQLText    int           // bytes; 4 MiB
	SQLNesting int           // 512
	SlowQuery  time.Duration // a statement that takes this long is logged; none is
	// PinotDefaults reads nulls as their columns' defaults, and cuts an answer at ten rows where Pinot would.
	PinotDefaults bool
}

const (
	defaultTimeout    = 10 * time.Second
	defaultResultRows = 1_000_000
)

// A Broker answers queries, any number at once.
type Broker struct {
	tables   Tables
	layout   query.Layout // nil in one process
	scatter  query.Scatter
	views    ViewStore
	engine   *query.Engine
	settings Settings
	log      *slog.Logger
	running  registry
	// statements is the memory for the syntax trees and plans of long statements.
	statements *machine.Budget

	// defining is held from the check of a view until it is stored, so that two views cannot come to read each other.
	defining sync.Mutex
}

// New returns a broker for the tables of a server. With nil for views, there are none.
func New(server Server, views ViewStore, settings Settings, log *slog.Logger) *Broker {
	b := newBroker(server, NewEngine(settings), views, settings, log)
	b.scatter = func(ctx context.Context, fragment *query.Fragment) ([]*query.Part, error) {
		part, err := server.Execute(ctx, fragment)
		if err != nil {
			return nil, err
		}
		return []*query.Part{part}, nil
	}
	return b
}

// NewRouting returns a broker for the tables of a cluster. A member that is a server too has one engine for both.
func NewRouting(router Router, engine *query.Engine, views ViewStore, settings Settings, log *slog.Logger) *Broker {
	b := newBroker(router, engine, views, settings, log)
	b.layout, b.scatter = router, router.Scatter
	return b
}

// NewEngine returns an engine with the settings' limits on memory, rows and queries at once.
func NewEngine(settings Settings) *query.Engine {
	engine := query.NewEngine(cmp.Or(settings.Memory, machine.Queries.Bytes()), int64(cmp.Or(settings.ResultRows, defaultResultRows)))
	engine.Admit(settings.Running, settings.Queued)
	return engine
}

func newBroker(tables Tables, engine *query.Engine, views ViewStore, settings Settings, log *slog.Logger) *Broker {
	if views == nil {
		views = noViews{}
	}
	settings.Timeout = cmp.Or(settings.Timeout, defaultTimeout)
	return &Broker{tables: tables, views: views, engine: engine, settings: settings, log: log, statements: machine.NewBudget(machine.Statements.Bytes(), 0)}
}

// A Request is one statement.
type Request struct {
	SQL        string
	Options    string // Pinot's queryOptions: a=1;b=2
	MultiStage bool   // the route asks for Pinot's multi-stage engine
	Database   string // in which names are looked up; empty for the default one
	BrokerID   string // the name by which the client knows this broker
	ReadOnly   bool   // a statement that changes something is refused
	Restricted bool   // likewise, but because its sender lacks the right
	User       string // who sent it, if the server knows callers by name
}

// Query answers a request. A failure is inside the response, which the caller releases once it is written.
func (b *Broker) Query(ctx context.Context, request Request) *Response {
	start, response := time.Now(), &Response{requestID: b.running.nextID(), brokerID: request.BrokerID}
	if err := b.answer(ctx, request, response); err != nil {
		response.failure = failureOf(sql.Locate(err, request.SQL))
		if panicked, ok := errors.AsType[*bug.Error](err); ok {
			b.log.Error("query failed", "error", err, "sql", sql.Redact(request.SQL, loggedSQL), "stack", string(panicked.Stack))
		}
	}
	if response.elapsed = time.Since(start); b.settings.SlowQuery > 0 && response.elapsed >= b.settings.SlowQuery {
		b.logSlow(request, response)
	}
	return response
}

func (b *Broker) answer(ctx context.Context, request Request, response *Response) (err error) {
	defer bug.Contain(&err)
	room, err := b.awaitRoomFor(ctx, request.SQL)
	if err != nil {
		return err
	}
	defer room.End()
	statement, err := b.parse(request.SQL)
	if err != nil {
		return err
	}
	options, err := readOptions(request, statement.Options, b.settings.PinotDefaults)
	if err != nil {
		return err
	}
	response.clientID, response.multiStage = options.clientID, options.MultiStage

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer b.running.add(RunningQuery{ID: response.requestID, ClientID: options.clientID, User: request.User, SQL: request.SQL}, cancel)()
	c := b.newCall(request, options, cancel)
	defer c.deadline.stop()
	if b.layout != nil {
		ctx = withDeadline{query.WithTarget(ctx, options.target), c.deadline}
	}
	response.result, err = c.run(ctx, statement.Command)
	response.tables, response.servers = c.catalog.tablesRead(), len(c.servers)
	if errors.Is(err, context.Canceled) {
		return cmp.Or(context.Cause(ctx), err)
	}
	return err
}

func (b *Broker) parse(text string) (*sql.Statement, error) {
	return sql.Parse(text, sql.Limits{Text: b.settings.SQLText, Nesting: b.settings.SQLNesting})
}
