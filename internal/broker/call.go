package broker

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gamay-db/gamay/internal/query"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/sql"
)

// A call is one statement on its way to an answer.
type call struct {
	*Broker
	request  Request
	options  options
	deadline *deadline
	catalog  *catalog
	servers  []string // that gave rows; a replica that was tried in vain is not among them
}

func (b *Broker) newCall(request Request, options options, cancel context.CancelCauseFunc) *call {
	options.Layout = b.layout
	c := &call{Broker: b, request: request, options: options, deadline: startDeadline(options.timeout, b.settings.Timeout, cancel)}
	c.options.Deadline = c.deadline
	c.catalog = b.newCatalog(c.prepare)
	if options.database != "" {
		c.catalog.confine(options.database)
	}
	return c
}

func (c *call) run(ctx context.Context, command sql.Command) (*query.Result, error) {
	switch command := command.(type) {
	case *sql.Query:
		return c.engine.Answer(ctx, c.asPinotWould(command), c.catalog, c.options.Options, c.scatter)
	case *sql.Explain:
		return c.explain(ctx, command)
	case *sql.ShowTables:
		return c.showTables().first(command.Limit), nil
	case *sql.Describe:
		return c.describe(ctx, command)
	case *sql.CreateView:
		return c.createView(ctx, command)
	case *sql.DropView:
		return c.dropView(command)
	}
	panic(fmt.Sprintf("a command of type %T", command))
}

func (c *call) plan(ctx context.Context, q *sql.Query) (*query.Plan, error) {
	return c.engine.Plan(ctx, c.asPinotWould(q), c.catalog, c.options.Options)
}

func (c *call) asPinotWould(q *sql.Query) *sql.Query {
	if c.settings.PinotDefaults && !c.options.MultiStage {
		return c.withHiddenLimit(q)
	}
	return q
}

func (c *call) scatter(ctx context.Context, fragment *query.Fragment) ([]*query.Part, error) {
	if c.layout == nil {
		c.servers = thisProcess
		return c.Broker.scatter(ctx, fragment)
	}
	parts, err := c.Broker.scatter(ctx, fragment)
	for _, part := range parts {
		if part != nil && !slices.Contains(c.servers, part.Server) {
			c.servers = append(c.servers, part.Server)
		}
	}
	return parts, err
}

// thisProcess is the one server of a broker that is in no cluster.
var thisProcess = []string{""}

// prepare runs once for each table that the statement reads, before the table's definition is taken for binding.
func (c *call) prepare(ctx context.Context, table *schema.Definition) error {
	c.deadline.include(table.QueryTimeout)
	if !c.options.waitForSource || table.Offline {
		return nil
	}
	err := c.tables.AwaitSource(ctx, table.Name)
	if err == nil || errors.As(err, new(*sql.Error)) && ctx.Err() == nil {
		return err
	}
	// The source's own account of why it was not reached is kept, even when the deadline ended the wait.
	code := sql.Runtime
	if stopped := context.Cause(ctx); stopped != nil {
		if known, ok := errors.AsType[*sql.Error](stopped); !ok || known.Code != sql.Timeout {
			return stopped
		}
		code = sql.Timeout
	}
	return sql.Errorf(code, sql.Span{}, "waitForSource: %v", err)
}
