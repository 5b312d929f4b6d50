package kafka

import (
	"context"
	"net"
	"os"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
)

const (
	brokerCount = 3
	firstPort   = 9092
)

func addressOf(broker int32) string { return "localhost:" + strconv.Itoa(firstPort+int(broker)) }

// A condition is that of the way to one broker.
type condition struct {
	down     bool          // connections are refused
	dark     bool          // nothing is answered, not even a new connection
	latency  time.Duration // of each answer, one after the other
	kibsPerS int           // 0 for no limit
}

// A network lies between a source and its brokers. It is all in memory, so that a test can run in synctest's time.
type network struct {
	kfake.VirtualNetwork

	mu         sync.Mutex
	conditions [brokerCount]condition
	links      map[*link]bool
}

// A link carries one connection.
type link struct {
	broker    int32
	near, far net.Conn
	halfOpen  bool // it loses everything, and neither end is told
	closed    chan struct{}
	close     func()
}

// set changes a broker's condition. Connections that were open while it was dark stay half-open for good.
func (n *network) set(broker int32, c condition) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.conditions[broker] = c
	for l := range n.links {
		if l.broker == broker && c.down {
			l.close()
		}
		l.halfOpen = l.halfOpen || l.broker == broker && c.dark
	}
}

func (n *network) conditionOf(broker int32) condition {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.conditions[broker]
}

func (n *network) dial(ctx context.Context, network, address string) (net.Conn, error) {
	_, port, _ := net.SplitHostPort(address)
	broker := int32(must(strconv.Atoi(port)) - firstPort)
	for n.conditionOf(broker).dark {
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return nil, &net.OpError{Op: "dial", Net: network, Err: ctx.Err()}
		}
	}
	if n.conditionOf(broker).down {
		return nil, &net.OpError{Op: "dial", Net: network, Err: os.NewSyscallError("connect", syscall.ECONNREFUSED)}
	}
	far, err := n.DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	conn, near := net.Pipe()
	l := &link{broker: broker, near: near, far: far, closed: make(chan struct{})}
	l.close = sync.OnceFunc(func() { near.Close(); far.Close(); close(l.closed) })
	n.mu.Lock()
	defer n.mu.Unlock()
	n.links[l] = true
	go n.carry(l, near, far)
	go n.carry(l, far, near)
	return conn, nil
}

func (n *network) carry(l *link, from, to net.Conn) {
	chunks := make(chan []byte, 1024) // as a socket's buffer, it keeps the writer from waiting for the reader
	defer close(chunks)
	go func() {
		for chunk := range chunks {
			n.deliver(l, chunk, to)
		}
	}()
	for buffer := make([]byte, 8<<10); ; {
		size, err := from.Read(buffer)
		if err != nil {
			n.mu.Lock()
			defer n.mu.Unlock()
			if from == l.near || !l.halfOpen {
				l.close()
				delete(n.links, l)
			}
			return
		}
		chunks <- append([]byte(nil), buffer[:size]...)
	}
}

func (n *network) deliver(l *link, chunk []byte, to net.Conn) {
	if c := n.conditionOf(l.broker); to == l.near && c != (condition{}) {
		if c.kibsPerS > 0 {
			c.latency += time.Duration(len(chunk)) * time.Second / time.Duration(c.kibsPerS<<10)
		}
		select {
		case <-time.After(c.latency):
		case <-l.closed:
		}
	}
	n.mu.Lock()
	lost := l.halfOpen
	n.mu.Unlock()
	if !lost {
		_, _ = to.Write(chunk) // the reader of that end closes the link
	}
}
