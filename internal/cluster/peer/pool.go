package peer

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/keepalive"

	"github.com/gamay-db/gamay/internal/cluster/state"
)

// idleAfter is when a connection that has had no call stops trying to stay connected.
const idleAfter = 10 * time.Minute

// reconnects are quick, since a server that has restarted is asked as soon as it says that it is ready.
var reconnects = grpc.ConnectParams{
	Backoff:           backoff.Config{BaseDelay: 20 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: 500 * time.Millisecond},
	MinConnectTimeout: pingPatience,
}

// A Pool keeps one connection to each server that is called. It is safe for concurrent use.
type Pool struct {
	security Security
	received atomic.Int64

	mu          sync.Mutex
	connections map[string]*connection // by address; nil once closed
}

type connection struct {
	*grpc.ClientConn
	used time.Time
}

// NewPool returns a pool that connects when it is first asked to.
func NewPool(security Security) *Pool {
	return &Pool{security: security, connections: map[string]*connection{}}
}

// Host returns the way to a member. Its calls report each sign of life to heard.
func (p *Pool) Host(member state.Member, heard func()) Host { return &client{p, member, heard} }

// Received returns the bytes of all the answers so far.
func (p *Pool) Received() int64 { return p.received.Load() }

// Close ends the connections, and the calls on them.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.connections {
		_ = c.Close() // it fails only if it was closed before
	}
	p.connections = nil
}

func (p *Pool) connect(address string) (*grpc.ClientConn, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if c := p.connections[address]; c != nil {
		c.used = time.Now()
		return c.ClientConn, nil
	}
	if p.connections == nil {
		return nil, errors.New("this member is shutting down")
	}
	p.forgetIdleLocked()
	// With passthrough a name is looked up at each dial, so a server that comes back elsewhere is found.
	conn, err := grpc.NewClient("passthrough:///"+address,
		grpc.WithTransportCredentials(p.security.credentials()), grpc.WithNoProxy(), grpc.WithConnectParams(reconnects), grpc.WithIdleTimeout(idleAfter),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxAnswerBytes), grpc.MaxCallSendMsgSize(maxRequestBytes)),
		grpc.WithStaticStreamWindowSize(streamWindow), grpc.WithStaticConnWindowSize(connectionWindow),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: pingEvery, Timeout: pingPatience, PermitWithoutStream: true}),
	)
	if err == nil {
		p.connections[address] = &connection{conn, time.Now()}
	}
	return conn, err
}

// forgetIdleLocked keeps servers that come back at new addresses from growing the pool for ever.
func (p *Pool) forgetIdleLocked() {
	for address, c := range p.connections {
		if time.Since(c.used) > idleAfter && c.GetState() == connectivity.Idle {
			_ = c.Close() // as in Close
			delete(p.connections, address)
		}
	}
}
