package control

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/refusal"
)

// Drain has the controller move a server's replicas to others and place no more on it, or with false lets it take
// replicas again. A member is named by its id, its name or its peer address. Drain returns its id.
func (c *Control) Drain(ctx context.Context, name string, drain bool) (id string, err error) {
	var member state.Member
	_, err = c.update(ctx, func(v *registry.View, w *registry.Writes) (err error) {
		if member, err = findMember(v, name, true); err == nil && drain && !member.Draining {
			err = checkDrain(v, member)
		}
		member.Draining = drain
		w.PutMember(member)
		return err
	})
	if err != nil {
		return "", err
	}
	c.log.Info("changed whether a member is draining", "member", member.String(), "draining", drain)
	return member.ID, nil
}

func checkDrain(v *registry.View, member state.Member) error {
	if !member.Is(state.Server) {
		return refusal.New(refusal.ErrInvalid, "Member %v is no server, so it holds nothing to drain", member)
	}
	for _, shard := range heldBy(v, member.ID) {
		g, others := v.Generations[shard.Generation], 0
		for id, other := range v.Members {
			if id != member.ID && !other.Draining && isServing(v, id) {
				others++
			}
		}
		if others < g.Replication {
			return refusal.New(refusal.ErrConflict, "Cannot drain %v: its replica of shard %d of table %q has nowhere to go. "+
				"The table's replication is %d, and the number of other servers that are running and not draining is %d; "+
				"add a server, or lower the replication", member, shard.Number, g.Table, g.Replication, others)
		}
	}
	return nil
}

// Remove forgets a member that is not running, so that its replicas are replaced at once. Without force it refuses if
// that may lose rows. It returns the member's id.
func (c *Control) Remove(ctx context.Context, name string, force bool) (id string, err error) {
	var member state.Member
	_, err = c.update(ctx, func(v *registry.View, w *registry.Writes) (err error) {
		if member, err = findMember(v, name, false); err == nil {
			err = checkRemove(v, member, force)
		}
		w.DeleteMember(member.ID)
		return err
	})
	if err != nil {
		return "", err
	}
	c.log.Info("removed member", "member", member.String(), "force", force)
	return member.ID, nil
}

func checkRemove(v *registry.View, member state.Member, force bool) error {
	if v.IsPresent(member.ID) {
		return refusal.New(refusal.ErrConflict, "Cannot remove %v, which is running or was a moment ago; drain it, stop it, and try again", member)
	}
	for _, shard := range heldBy(v, member.ID) {
		s := shardsOf(v, shard.Generation)[shard.Number]
		if _, isSaved := v.Checkpoints[shard]; !force && !isSaved && !s.any(isReady) {
			return refusal.New(refusal.ErrConflict, "Cannot remove %v without force=true: %v has no checkpoint and no other ready replica, "+
				"so only what Kafka still holds would come back", member, s)
		}
	}
	return nil
}

// findMember takes an id, a name or a peer address. A server whose disk was wiped shares the last two with the member
// that it was before, so those that are running, or those that are not, are preferred as the caller says.
func findMember(v *registry.View, name string, running bool) (state.Member, error) {
	if member, found := v.Members[name]; found {
		return member, nil
	}
	var ids []string
	names := map[string]bool{}
	for id, member := range v.Members {
		if names[member.String()] = true; name != "" && (member.Name == name || member.Peer == name) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	if likely := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return v.IsPresent(id) != running }); len(likely) > 0 {
		ids = likely
	}
	switch len(ids) {
	case 0:
		return state.Member{}, refusal.Missing("Member", name, names)
	case 1:
		return v.Members[ids[0]], nil
	}
	return state.Member{}, refusal.New(refusal.ErrConflict, "Several members answer to %s; name one by its id: %s", name, strings.Join(ids, ", "))
}

func heldBy(v *registry.View, member string) (shards []state.Shard) {
	for _, id := range slices.Sorted(maps.Keys(v.Generations)) {
		for number, placement := range v.Generations[id].Shards {
			if placement.Has(member) {
				shards = append(shards, state.Shard{Generation: id, Number: number})
			}
		}
	}
	return shards
}
