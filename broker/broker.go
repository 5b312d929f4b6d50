// Package broker answers SQL requests as a Pinot broker does.
//
// It reads the query options, finds the table, sets the deadline, has package query plan the statement, sends the
// plan's fragment to the [Server] that holds the rows, and writes the merged answer in Pinot's JSON. An answer is
// complete or it is an error; there is no partial result.
package broker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/query"
	"github.com/gamay-db/gamay/schema"
)

// A Server holds tables. It is all that a broker knows of where rows are.
type Server interface {
	// TableNames returns the names of the tables. Only an offline table's has a suffix.
	TableNames() []string
	// Definition returns the table that has exactly this name.
	Definition(table string) (*schema.Definition, bool)
	// AwaitSource returns once the table holds everything that its source holds now.
	AwaitSource(ctx context.Context, table string) error
	// Execute runs a fragment on one snapshot of each of its tables.
	Execute(ctx context.Context, fragment *query.Fragment) (*query.Part, error)
}

// Limits bound what queries may cost. A zero field takes its default.
type Limits struct {
	Timeout    time.Duration // of a query that sets none; 10 s
	ResultRows int           // 1,000,000
	Memory     int64         // of all queries together; 40% of what the process may use
	SQLText    int           // bytes; 4 MiB
	SQLNesting int           // 512
}

const (
	defaultTimeout       = 10 * time.Second
	defaultResultRows    = 1_000_000
	defaultMemoryPercent = 40
)

// A Broker answers queries, any number at once.
type Broker struct {
	server   Server
	engine   *query.Engine
	limits   Limits
	log      *slog.Logger
	requests atomic.Int64
}

// New returns a broker for the tables of a server.
func New(server Server, limits Limits, log *slog.Logger) *Broker {
	memory := cmp.Or(limits.Memory, usableMemory()/100*defaultMemoryPercent)
	engine := query.NewEngine(memory, int64(cmp.Or(limits.ResultRows, defaultResultRows)))
	return &Broker{server: server, engine: engine, limits: limits, log: log}
}

// A Request is one statement.
type Request struct {
	SQL        string
	Options    string // Pinot's queryOptions: a=1;b=2
	MultiStage bool   // the route asks for Pinot's multi-stage engine
}

// Query answers a request. A failure is inside the response, which the caller releases once it is written.
func (b *Broker) Query(ctx context.Context, request Request) *Response {
	start, response := time.Now(), &Response{requestID: b.requests.Add(1)}
	if err := b.answer(ctx, request, response); err != nil {
		response.failure = failureOf(sql.Locate(err, request.SQL))
		if panicked, ok := errors.AsType[*bug.Error](err); ok {
			b.log.Error("query failed", "error", err, "sql", vector.Excerpt(request.SQL), "stack", string(panicked.Stack))
		}
	}
	response.elapsed = time.Since(start)
	return response
}

func (b *Broker) answer(ctx context.Context, request Request, response *Response) (err error) {
	defer bug.Contain(&err)
	statement, err := sql.Parse(request.SQL, sql.Limits{Text: b.limits.SQLText, Nesting: b.limits.SQLNesting})
	if err != nil {
		return err
	}
	options, err := readOptions(request, statement.Options)
	if err != nil {
		return err
	}
	response.clientID = options.clientID
	parsed, _ := statement.Command.(*sql.Query)
	selected, _ := parsed.Body.(*sql.Select)
	ref, _ := selected.From.(*sql.TableRef)
	from, err := b.find(ref)
	if err != nil {
		return err
	}
	timeout := cmp.Or(b.limits.Timeout, defaultTimeout)
	if table := from.main(); table != nil {
		response.table, timeout = strings.TrimSuffix(table.Name, schema.OfflineSuffix), cmp.Or(table.QueryTimeout, timeout)
	}
	timeout = cmp.Or(options.timeout, timeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, &sql.Error{
		Code: sql.Timeout, Msg: fmt.Sprintf("the query timed out after %v", timeout), Hint: "set timeoutMs to allow it more",
	})
	defer cancel()
	if options.waitForSource && from.realtime != nil {
		if err := b.server.AwaitSource(ctx, from.realtime.Name); err != nil {
			return waitFailure(ctx, err)
		}
	}
	plan, err := b.engine.Plan(ctx, parsed, catalog{b}, options.Options)
	if err != nil {
		return err
	}
	response.result, err = plan.Run(ctx, func(ctx context.Context, fragment *query.Fragment) ([]*query.Part, error) {
		response.servers = 1
		return b.scatter(ctx, fragment)
	})
	return err
}

func (b *Broker) scatter(ctx context.Context, fragment *query.Fragment) ([]*query.Part, error) {
	part, err := b.server.Execute(ctx, fragment)
	return []*query.Part{part}, err
}

// waitFailure keeps the source's own account of why it was not reached, even when the deadline ended the wait.
func waitFailure(ctx context.Context, cause error) error {
	code := sql.Runtime
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		code = sql.Timeout
	} else if ctx.Err() != nil {
		return ctx.Err()
	}
	return sql.Errorf(code, sql.Span{}, "waitForSource: %v", cause)
}
