package route

import (
	"context"
	"sync"
	"time"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/cluster/peer"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/query"
)

const (
	statisticsLife = 5 * time.Second
	// statisticsPatience is how long planning waits for statistics when it has none, or knows that rows have come.
	statisticsPatience = 200 * time.Millisecond
	// measuringPatience bounds the fetching itself, which goes on for the next query.
	measuringPatience = 10 * time.Second
)

// A statisticsCache has the statistics of one generation, and fetches them for all callers at once.
type statisticsCache struct {
	mu       sync.Mutex
	latest   *query.Statistics
	fetched  time.Time     // when the last attempt began
	outdated bool          // rows were waited for since
	fetching chan struct{} // closed when the attempt that is under way ends; nil if there is none
	patience time.Time     // until when that one is waited for
}

// outdate has the next planning wait for new statistics.
func (c *statisticsCache) outdate() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.outdated = true
}

// Statistics implements broker.Router. Those that are only old are used while new ones are fetched.
func (r *Router) Statistics(ctx context.Context, table string) *query.Statistics {
	generations, lenses, err := reads(r.Registry.View(), []string{table})
	if err != nil {
		return nil
	}
	g, through := generations[0], lenses[0]
	c := &r.memoryThrough(g, through.id).statistics
	c.mu.Lock()
	if c.fetching == nil && (c.outdated || time.Since(c.fetched) > statisticsLife) {
		if c.fetched = time.Now(); c.outdated || c.latest == nil {
			c.patience = c.fetched.Add(statisticsPatience)
		}
		c.fetching, c.outdated = make(chan struct{}), false
		r.running.Go(func() { r.fetchStatistics(g, through, c) })
	}
	fetching, wait := c.fetching, time.Until(c.patience)
	c.mu.Unlock()
	if fetching != nil && wait > 0 {
		select {
		case <-fetching:
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.latest
}

// fetchStatistics keeps the last ones if it fails. The query's own reading then fails too, with the cause.
func (r *Router) fetchStatistics(g *state.Generation, through lens, c *statisticsCache) {
	ctx, cancel := context.WithTimeout(r.life, measuringPatience)
	defer cancel()
	statistics, err := r.measure(ctx, g, through)
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil {
		c.latest = statistics
	}
	close(c.fetching)
	c.fetching = nil
}

// measure outlasts the query that asked, and so contains its own panics.
func (r *Router) measure(ctx context.Context, g *state.Generation, through lens) (_ *query.Statistics, err error) {
	defer bug.Contain(&err)
	replies, err := r.askStatistics(ctx, g, through)
	if err != nil {
		return nil, err
	}
	shards := make([]*query.Statistics, len(replies))
	for i, reply := range replies {
		shards[i] = new(query.Statistics)
		if err := shards[i].UnmarshalBinary(reply.Statistics); err != nil {
			return nil, err
		}
	}
	return query.MergeStatistics(shards), nil
}

func (r *Router) askStatistics(ctx context.Context, g *state.Generation, through lens) ([]peer.Reply, error) {
	if through.id == "" {
		return r.askAll(ctx, g, peer.Request{Action: peer.Statistics})
	}
	reply, err := r.askView(ctx, through.name, peer.Statistics)
	return []peer.Reply{reply}, err
}
