package kv

import (
	"context"
	"fmt"
	"slices"
	"sort"
	"time"
)

// A MemoryClient is a Store on a Memory, with the faults that a client of etcd meets.
type MemoryClient struct {
	server *Memory

	// The server's mutex guards these.
	cut         bool
	lostAnswers int
}

// Cut makes every call fail, and ends the watches, until Mend. The client's leases live on.
func (c *MemoryClient) Cut() { c.fault(func() { c.cut = true }) }

// Mend undoes Cut.
func (c *MemoryClient) Mend() { c.fault(func() { c.cut = false }) }

// LoseAnswers makes the next n commits fail after they have been carried out.
func (c *MemoryClient) LoseAnswers(n int) { c.fault(func() { c.lostAnswers = n }) }

// Expire ends the client's leases, as if it had not renewed them in time.
func (c *MemoryClient) Expire() {
	c.fault(func() {
		for lease, owner := range c.server.leases {
			if owner == c {
				c.server.revoke(lease)
			}
		}
	})
}

func (c *MemoryClient) fault(cause func()) {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	cause()
	c.server.wake()
}

// call runs a request under the server's mutex, if the client can reach it.
func (c *MemoryClient) call(ctx context.Context, request func(*Memory) error) error {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("%w: %w", ErrUnavailable, ctx.Err())
	case c.cut:
		return ErrUnavailable
	}
	return request(c.server)
}

// Get implements Store.
func (c *MemoryClient) Get(ctx context.Context, key string) (entry Entry, revision int64, err error) {
	err = c.call(ctx, func(m *Memory) error {
		entry, revision = m.entries[key], m.revision
		return nil
	})
	return entry, revision, err
}

// List implements Store.
func (c *MemoryClient) List(ctx context.Context) (entries []Entry, revision int64, err error) {
	err = c.call(ctx, func(m *Memory) error {
		entries, revision = m.sorted(), m.revision
		return nil
	})
	return entries, revision, err
}

// Commit implements Store.
func (c *MemoryClient) Commit(ctx context.Context, txn Txn) (held bool, revision int64, err error) {
	err = c.call(ctx, func(m *Memory) error {
		made, err := m.commit(txn)
		if c.lostAnswers > 0 {
			c.lostAnswers--
			return ErrUnavailable
		}
		held, revision = made, m.revision
		return err
	})
	return held, revision, err
}

// Watch implements Store.
func (c *MemoryClient) Watch(ctx context.Context, after int64, changed func([]Entry)) error {
	for {
		var news []Entry
		var more <-chan struct{}
		err := c.call(ctx, func(m *Memory) error {
			if after < m.compacted {
				return ErrCompacted
			}
			first := sort.Search(len(m.history), func(i int) bool { return m.history[i].Modified > after })
			news, more, after = slices.Clone(m.history[first:]), m.changed, max(after, m.revision)
			return nil
		})
		if err != nil {
			return err
		}
		if len(news) > 0 {
			changed(news)
		}
		select {
		case <-more:
		case <-ctx.Done():
		}
	}
}

// Grant implements Store.
func (c *MemoryClient) Grant(ctx context.Context, _ time.Duration) (lease Lease, err error) {
	err = c.call(ctx, func(m *Memory) error {
		m.lastLease++
		lease, m.leases[m.lastLease] = m.lastLease, c
		return nil
	})
	return lease, err
}

// Renew implements Store.
func (c *MemoryClient) Renew(ctx context.Context, lease Lease) error {
	return c.call(ctx, func(m *Memory) error {
		if m.leases[lease] == nil {
			return ErrNoLease
		}
		return nil
	})
}

// Revoke implements Store.
func (c *MemoryClient) Revoke(ctx context.Context, lease Lease) error {
	return c.call(ctx, func(m *Memory) error {
		m.revoke(lease)
		return nil
	})
}

// Close implements Store.
func (c *MemoryClient) Close() error {
	c.Cut()
	return nil
}
