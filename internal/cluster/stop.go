package cluster

import (
	"context"
	"errors"
	"slices"

	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/service"
)

// Leave is the start of a clean stop, and the member goes on answering. Until ctx ends, a server waits for others that
// are about to answer in its place, so a rolling restart that is ahead of the replicas fails no query.
func (m *Member) Leave(ctx context.Context) {
	m.stepDown()
	if m.registry.Contact().Problem != nil || !m.isNeededForNow(m.registry.View()) {
		return
	}
	m.log.Info("waiting for other replicas to catch up")
	if _, err := m.registry.Await(ctx, func(v *registry.View) bool { return !m.isNeededForNow(v) }); err != nil {
		m.log.Warn("stopping with the only ready copy of a shard or a view, whose queries fail until another has caught up")
	}
}

// isNeededForNow reports whether the member has the only ready copy of a shard or a view, and another is on its way.
func (m *Member) isNeededForNow(v *registry.View) bool {
	for name := range v.Tables {
		for _, shard := range shardsOf(v, v.GenerationOf(name)) {
			isOwn := func(r service.Replica) bool { return r.Member == m.id && r.State == service.ReplicaReady }
			isComing := func(r service.Replica) bool { return isPresentButUnready(r) && r.State != service.ReplicaFailed }
			if shard.Ready() == 1 && slices.ContainsFunc(shard.Replicas, isOwn) && slices.ContainsFunc(shard.Replicas, isComing) {
				return true
			}
		}
	}
	return m.keepsOnlyBuilt(v)
}

// stepDown has another controller elected, and clients no longer sent here. A server keeps its lease, which its last
// checkpoints need.
func (m *Member) stepDown() {
	m.resign()
	m.leading.Wait()
	if m.host == nil {
		m.depart()
	}
}

// Close stops the member. Calls under way, and last checkpoints, have until ctx ends. New calls are turned away first,
// so brokers send them to other replicas.
func (m *Member) Close(ctx context.Context) (err error) {
	m.stepDown()
	if m.peers != nil {
		m.peers.Stop(ctx)
		m.serving.Wait()
	}
	if m.host != nil {
		err = m.host.Close(ctx)
	}
	m.depart()
	if m.router != nil {
		m.router.Close()
		m.pool.Close()
	}
	if m.registry != nil {
		m.registry.Close()
	}
	if m.endCheck != nil {
		m.endCheck(ctx)
	}
	if m.lock != nil {
		err = errors.Join(err, m.lock.Close())
	}
	return err
}
