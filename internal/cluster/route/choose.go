package route

import (
	"cmp"
	"errors"
	"hash/maphash"
	"slices"
	"sync/atomic"
	"time"

	"github.com/gamay-db/gamay/internal/cluster/peer"
	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/query"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

// How long a replica is tried after the others.
const (
	afterDeclining = time.Second
	afterSilence   = 5 * time.Second // longer, since it costs a query more to find out
)

// A server is what the router knows of a member from its own calls.
type server struct {
	calls   atomic.Int32 // under way
	suspect atomic.Int64 // until when, in Unix nanoseconds
}

func (r *Router) server(member string) *server {
	return r.servers.get(member, func() *server { return &server{} })
}

func (s *server) suspectFor(d time.Duration) { s.suspect.Store(time.Now().Add(d).UnixNano()) }

// noteFailure has a member tried later for a while: for all that it holds if it did not answer, else for these shards.
func (r *Router) noteFailure(q *question, member string, err error) {
	if errors.Is(err, peer.ErrUnreachable) {
		r.server(member).suspectFor(afterDeclining)
		return
	}
	for i, g := range q.generations {
		m := r.memoryThrough(g, lensAt(q.lenses, i).id)
		m.mu.Lock()
		s := &m.shards[q.shard]
		if s.declined == nil {
			s.declined = map[string]time.Time{}
		}
		s.declined[member] = time.Now().Add(afterDeclining)
		m.mu.Unlock()
	}
}

// A rank is how likely a replica is to answer. The lower is the better.
type rank uint8

const (
	ready rank = iota
	leaving
	heldUp     // its source is, so another may be further
	unreported // it has just been placed, or its server is down or only cut off from etcd
	declined
	notReady
	suspect
)

// A candidate is a member that holds all that a call reads.
type candidate struct {
	member   string
	rank     rank // of its worst replica
	calls    int32
	affinity int
	spread   uint64
}

var spreadSeed = maphash.MakeSeed()

// candidates returns the members that hold a shard of each of some generations, in the order in which to try them.
// Among equals the idlest comes first, and then the one that answered last, which need not wait to be as far.
func (r *Router) candidates(v *registry.View, generations []*state.Generation, lenses []lens, shard int) []candidate {
	var all []candidate
	now := time.Now()
	for _, member := range generations[0].Shards[shard].Members {
		if slices.ContainsFunc(generations, func(g *state.Generation) bool { return !g.Shards[shard].Has(member) }) {
			continue
		}
		s := r.server(member)
		c := candidate{member: member, calls: s.calls.Load(), spread: maphash.Comparable(spreadSeed, state.Replica{Shard: generations[0].Shard(shard), Member: member})}
		if member == r.Self {
			c.spread = 0
		}
		for i, g := range generations {
			through := lensAt(lenses, i)
			if c.rank = max(c.rank, rankIn(v, g, shard, member)); through.id != "" {
				c.rank = max(c.rank, rankOf(v.ReportOn(v.Views[through.name], member)))
			}
			m := r.memoryThrough(g, through.id)
			m.mu.Lock()
			if c.affinity += m.shards[shard].affinity(member); now.Before(m.shards[shard].declined[member]) {
				c.rank = max(c.rank, declined)
			}
			m.mu.Unlock()
		}
		if now.UnixNano() < s.suspect.Load() {
			c.rank = suspect
		}
		all = append(all, c)
	}
	slices.SortFunc(all, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.calls, b.calls), cmp.Compare(a.affinity, b.affinity), cmp.Compare(a.spread, b.spread))
	})
	return all
}

func rankIn(v *registry.View, g *state.Generation, shard int, member string) rank {
	own := rankOf(v.Reports[state.Replica{Shard: g.Shard(shard), Member: member}])
	if g.Shards[shard].Leaving == member {
		return max(own, leaving)
	}
	return own
}

func rankOf(report state.Report) rank {
	switch {
	case report.Phase == "":
		return unreported
	case report.Phase != state.Ready:
		return notReady
	case report.Problem != "":
		return heldUp
	}
	return ready
}

// Together implements broker.Router.
func (r *Router) Together(tables []string) bool {
	v := r.Registry.View()
	generations, lenses, err := reads(v, tables)
	if err != nil || slices.ContainsFunc(generations, isSharded) {
		return false
	}
	if len(tables) <= 1 {
		return true
	}
	best := r.candidates(v, generations, lenses, 0)
	return len(best) > 0 && best[0].rank <= unreported
}

// confinement returns the shards that a query reads of a generation, and the one member that it may ask, if it names
// one. A member is named by its id, its name or its peer address.
func (r *Router) confinement(target query.Target, g *state.Generation) (shards []int, member string, err error) {
	if target.Server != "" {
		v := r.Registry.View()
		for id, m := range v.Members {
			if (id == target.Server || m.Name == target.Server || m.Peer == target.Server) && (member == "" || v.IsPresent(id)) {
				member = id
			}
		}
		if member == "" {
			return nil, "", sql.Errorf(sql.Invalid, sql.Span{}, "useServer: the cluster has no member %s", vector.Excerpt(target.Server))
		}
	}
	switch shard := target.Shard; {
	case shard == nil:
		return allShards(g), member, nil
	case *shard < 0 || *shard >= len(g.Shards):
		return nil, "", sql.Errorf(sql.Invalid, sql.Span{}, "useShard: table %s has the shards 0 to %d", g.Table, len(g.Shards)-1)
	default:
		return []int{*shard}, member, nil
	}
}

func isSharded(g *state.Generation) bool { return len(g.Shards) > 1 }

func allShards(g *state.Generation) []int {
	shards := make([]int, len(g.Shards))
	for i := range shards {
		shards[i] = i
	}
	return shards
}
