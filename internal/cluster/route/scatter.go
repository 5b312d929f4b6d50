package route

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gamay-db/gamay/internal/cluster/peer"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/query"
	"github.com/gamay-db/gamay/internal/service"
)

// Scatter implements broker.Router.
func (r *Router) Scatter(ctx context.Context, fragment *query.Fragment) (parts []*query.Part, err error) {
	defer service.ExplainDeletion(&err)
	sent := peer.NewFragment(fragment)
	call := func(ctx context.Context, host peer.Host, targets []peer.Target) (a answer, err error) {
		a.part, a.positions, err = host.Execute(ctx, sent, targets)
		return a, err
	}
	tables := fragment.Tables()
	err = r.onCurrent(tables, func(generations []*state.Generation, lenses []lens) error {
		shards, only, err := r.confinement(query.TargetOf(ctx), generations[0])
		if err != nil {
			return err
		}
		s := scatter{
			Router: r, answers: make([]answer, len(generations[0].Shards)),
			question: question{generations: generations, lenses: lenses, only: only, patience: r.Patience, call: call},
		}
		if len(tables) > 1 {
			err = s.together(ctx)
		} else {
			err = s.apart(ctx, fragment, shards)
		}
		for _, a := range s.answers {
			if err != nil {
				a.part.Release()
			} else if a.part != nil {
				parts = append(parts, a.part)
			}
		}
		return err
	})
	return parts, err
}

// A scatter is one fragment on its way to the shards that it reads.
type scatter struct {
	*Router
	question question
	answers  []answer // by shard; the zero one for those that have not been asked
}

// together runs a fragment of several tables on one server. It has little patience, since the broker can do the rest.
func (s *scatter) together(ctx context.Context) error {
	if slices.ContainsFunc(s.question.generations, isSharded) {
		return query.ErrApart // one has just been rebuilt
	}
	s.question.patience = 0
	err := s.gather(ctx, []int{0})
	if errors.Is(err, errNoReplica) {
		return fmt.Errorf("%w: %w", query.ErrApart, err)
	}
	return err
}

// apart runs a fragment of one table on some of its shards, or on fewer if those have all the keys that it reads.
func (s *scatter) apart(ctx context.Context, fragment *query.Fragment, shards []int) error {
	if len(shards) == 1 {
		return s.gather(ctx, shards)
	}
	keys := hashKeys(s.question.generations[0].ID, fragment.Keys())
	for wanted := s.homes.guess(keys, shards); len(wanted) > 0; {
		if err := s.gather(ctx, wanted); err != nil {
			return err
		}
		// Each round either adds shards or raises the floor, so only a stream of truncates could keep this going.
		if wanted = s.belowFloor(); !s.homes.learn(keys, s.answers) {
			wanted = append(wanted, slices.DeleteFunc(slices.Clone(shards), func(shard int) bool { return s.answers[shard].part != nil })...)
		}
	}
	return nil
}

// gather asks some shards, again if they have answered before.
func (s *scatter) gather(ctx context.Context, shards []int) error {
	return eachShard(ctx, shards, func(ctx context.Context, shard int) (err error) {
		q := s.question
		q.shard = shard
		s.answers[shard].part.Release()
		s.answers[shard], err = s.ask(ctx, &q)
		return err
	})
}

// belowFloor returns the shards that have answered from before a truncate that another had met.
func (s *scatter) belowFloor() (shards []int) {
	var floor state.Floor
	for _, a := range s.answers {
		if a.part != nil {
			floor = floor.Max(a.positions[0].Floor)
		}
	}
	for shard, a := range s.answers {
		if a.part != nil && floor.IsAbove(a.positions[0].Floor) {
			shards = append(shards, shard)
		}
	}
	return shards
}
