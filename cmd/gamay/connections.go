package main

import (
	"container/list"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/gamay-db/gamay/internal/machine"
)

// mostHeaderBytes bounds a request's line and headers, which are read before anything can refuse them.
const mostHeaderBytes = 64 << 10

// defaultConnections allows each its buffers, its headers and the start of a body, in half of the memory at the very worst.
func defaultConnections() int { return int(min(max(machine.Memory()/(512<<10), 256), 16384)) }

// connections keeps their number within a limit. A new one takes the place of the one that has gone longest without a
// request, so clients that hoard connections or never finish their headers keep out nobody.
type connections struct {
	most int
	log  *slog.Logger

	mu     sync.Mutex
	open   map[net.Conn]*connection
	quiet  list.List // of net.Conn: those without a request under way, the longest first
	warned time.Time
}

type connection struct {
	place  *list.Element // nil during a request
	isUsed bool
}

// track is an http.Server's ConnState, which calls a connection active only once it has a request's headers.
func (c *connections) track(conn net.Conn, state http.ConnState) {
	if dropped := c.note(conn, state); dropped != nil {
		hangUp(dropped)
	}
}

func (c *connections) note(conn net.Conn, state http.ConnState) (dropped net.Conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	known := c.open[conn]
	switch {
	case state == http.StateNew:
		if c.open[conn] = (&connection{place: c.quiet.PushBack(conn)}); len(c.open) <= c.most {
			return nil
		}
		dropped = c.quiet.Front().Value.(net.Conn)
		if c.forgetLocked(dropped); time.Since(c.warned) > time.Minute {
			c.warned = time.Now()
			c.log.Warn("closing connections, since there are more than --max-connections", "limit", c.most)
		}
	case known == nil:
	case state == http.StateActive && known.place != nil:
		c.quiet.Remove(known.place)
		known.place, known.isUsed = nil, true
	case state == http.StateIdle && known.place == nil:
		known.place = c.quiet.PushBack(conn)
	case state == http.StateClosed || state == http.StateHijacked:
		c.forgetLocked(conn)
	}
	return dropped
}

func (c *connections) forgetLocked(conn net.Conn) {
	if place := c.open[conn].place; place != nil {
		c.quiet.Remove(place)
	}
	delete(c.open, conn)
}

// dropUnused closes the connections that browsers open in advance. Shutdown would wait five seconds for them.
func (c *connections) dropUnused() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for conn, known := range c.open {
		if !known.isUsed {
			hangUp(conn)
		}
	}
}

// hangUp never waits, as closing a TLS connection may.
func hangUp(conn net.Conn) {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	_ = conn.Close() // it may have been already
}
