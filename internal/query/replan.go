package query

import (
	"context"
	"errors"

	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql"
)

// ErrApart is how a [Scatter] says that no server that it can reach holds all of a fragment's tables any more.
// The query is then planned again, with a fragment for each.
var ErrApart = errors.New("no server holds all the tables")

// An avoidance is the bets that a plan has lost, and no longer makes.
type avoidance struct {
	strays     bool // that no total overflows in a group which a join will drop
	together   bool // that one server holds all the tables
	gathering  bool // that the broker has room for both sides of a join
	broadcasts bool // that a side of a join can be sent to the servers
}

// optimize makes the root anew from the plain plan.
func (p *Plan) optimize(ctx context.Context) error {
	optimize := plan.Optimize
	if p.avoids.strays {
		optimize = plan.OptimizeWithoutStrays
	}
	root, err := optimize(ctx, p.plain, func(table string) *Statistics { return p.catalog.Statistics(ctx, table) })
	if err != nil {
		return err
	}
	if p.used = false; p.layout == nil {
		p.root = plan.Distribute(root)
		return nil
	}
	p.root, p.withheld = plan.Scatter(root, plan.Layout{
		Together: func(tables []string) bool {
			return (len(tables) == 1 || !p.avoids.together) && p.layout.Together(tables)
		},
		NoBroadcasts: p.avoids.broadcasts, Eager: p.avoids.gathering,
	})
	return nil
}

// learnsFrom reports whether another plan may be spared a failure. It says so at most once for each cause.
func (p *Plan) learnsFrom(err error) bool {
	before := p.avoids
	switch {
	case plan.IsStrayOverflow(p.root, err):
		p.avoids.strays = true
	case errors.Is(err, ErrApart):
		p.avoids.together = true
	case hasCode(err, sql.ResourceLimit) && p.withheld:
		p.avoids.gathering = true
	case hasCode(err, sql.ResourceLimit):
		plan.Walk(p.root, func(n plan.Node) {
			if _, sent := n.(*plan.Broadcast); sent {
				p.avoids.broadcasts = true
			}
		})
	}
	return p.avoids != before
}

func hasCode(err error, code sql.Code) bool {
	failure, ok := errors.AsType[*sql.Error](err)
	return ok && failure.Code == code
}
