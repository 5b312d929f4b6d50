package stack

import (
	"io"
	"net"
	"sync"
)

// A Link is a TCP proxy that can be cut. A cut one is silent, as a lost network is: it takes connections and passes
// nothing on.
type Link struct {
	Address string

	target   string
	listener net.Listener
	carrying sync.WaitGroup

	mu     sync.Mutex
	cut    bool
	closed bool
	conns  map[net.Conn]bool
}

func newLink(target string) (*Link, error) {
	listener, err := net.Listen("tcp", freeAddress())
	if err != nil {
		return nil, err
	}
	l := &Link{Address: listener.Addr().String(), target: target, listener: listener, conns: map[net.Conn]bool{}}
	l.carrying.Go(func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			l.carrying.Go(func() { l.carry(near) })
		}
	})
	return l, nil
}

// Cut drops all bytes from now on.
func (l *Link) Cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cut = true
}

// Mend ends the connections, which have lost bytes, and carries new ones.
func (l *Link) Mend() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for conn := range l.conns {
		_ = conn.Close()
	}
	l.cut = false
}

func (l *Link) close() {
	l.mu.Lock()
	l.closed = true
	l.mu.Unlock()
	_ = l.listener.Close()
	l.Mend()
	l.carrying.Wait()
}

func (l *Link) carry(near net.Conn) {
	defer near.Close()
	far, err := net.Dial("tcp", l.target)
	if err != nil {
		return
	}
	defer far.Close()
	l.mu.Lock()
	closed := l.closed
	l.conns[near], l.conns[far] = true, true
	l.mu.Unlock()
	if !closed {
		l.carrying.Go(func() { l.pass(near, far) })
		l.pass(far, near)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.conns, near)
	delete(l.conns, far)
}

func (l *Link) pass(to io.WriteCloser, from io.Reader) {
	defer to.Close()
	for buffer := make([]byte, 32<<10); ; {
		n, err := from.Read(buffer)
		l.mu.Lock()
		cut := l.cut
		l.mu.Unlock()
		if err == nil && !cut {
			_, err = to.Write(buffer[:n])
		}
		if err != nil {
			return
		}
	}
}
