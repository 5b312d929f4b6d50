package registry

import (
	"context"

	"github.com/gamay-db/gamay/internal/cluster/kv"
	"github.com/gamay-db/gamay/internal/cluster/state"
)

// TakeShard returns the term under which the member writes a shard's checkpoints, or 0 if another member does. It
// asks etcd only if the view shows no holder.
func (s *Session) TakeShard(ctx context.Context, shard state.Shard) (state.Term, error) {
	if s.registry.View().Generations[shard.Generation] == nil {
		return 0, ErrDropped
	}
	return s.take(ctx, shardKey(holdersFolder, shard), func(v *View) state.Holder { return v.Holders[shard] })
}

// ReleaseShard ends the member's tenure of a shard, if it has one.
func (s *Session) ReleaseShard(ctx context.Context, shard state.Shard) error {
	holder, key := s.registry.View().Holders[shard], shardKey(holdersFolder, shard)
	if holder.Member != s.member.ID {
		return nil
	}
	held, revision, err := s.registry.commit(ctx, kv.Txn{
		If: []kv.Condition{{Key: key, Modified: int64(holder.Term)}}, Then: []kv.Op{{Kind: kv.Delete, Key: key}},
	})
	if held {
		_, err = s.registry.catchUp(ctx, revision)
	}
	return err
}

// Campaign returns once the member is the controller, or ctx ends. Its term lasts while views name it.
func (s *Session) Campaign(ctx context.Context) (state.Term, error) {
	for {
		_, err := s.registry.Await(ctx, func(v *View) bool {
			return v.Present[s.member.ID].Process == s.process && (v.Controller.Term == 0 || v.Controller.Member == s.member.ID)
		})
		if err != nil {
			return 0, err
		}
		if term, err := s.take(ctx, controllerKey, func(v *View) state.Holder { return v.Controller }); term != 0 {
			return term, nil
		} else if err != nil && !pause(ctx, retryPause) {
			return 0, ctx.Err()
		}
	}
}

// take writes a key that is never rewritten, so the revision of its last change is the term.
func (s *Session) take(ctx context.Context, key string, holderIn func(*View) state.Holder) (state.Term, error) {
	r := s.registry
	v := r.View()
	if holderIn(v).Term == 0 {
		_, _, err := r.commit(ctx, kv.Txn{
			If: []kv.Condition{{Key: key}}, Then: []kv.Op{{Key: key, Value: encode(state.Holder{Member: s.member.ID}), Lease: s.currentLease()}},
		})
		if err != nil {
			return 0, err
		}
		tenure, _, err := r.get(ctx, key)
		if err != nil {
			return 0, err
		}
		if v, err = r.catchUp(ctx, tenure.Modified); err != nil {
			return 0, err
		}
	}
	if holder := holderIn(v); holder.Member == s.member.ID && v.Present[s.member.ID].Process == s.process {
		return holder.Term, nil
	}
	return 0, nil
}
