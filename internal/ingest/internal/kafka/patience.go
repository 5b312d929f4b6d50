package kafka

import (
	"net"
	"sync"
	"time"
)

// A patientConn counts a read deadline from the last bytes that came. franz-go gives a whole response ten seconds,
// so over a slow link a large one would be asked for again and again, and never arrive.
type patientConn struct {
	net.Conn

	mu       sync.Mutex
	patience time.Duration // not above 0 if there is no deadline, or one that is meant to interrupt
}

func (c *patientConn) SetDeadline(t time.Time) error {
	if err := c.SetReadDeadline(t); err != nil {
		return err
	}
	return c.SetWriteDeadline(t)
}

func (c *patientConn) SetReadDeadline(t time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.patience = time.Until(t)
	return c.Conn.SetReadDeadline(t)
}

func (c *patientConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.mu.Lock()
	defer c.mu.Unlock()
	if n > 0 && c.patience > 0 {
		_ = c.Conn.SetReadDeadline(time.Now().Add(c.patience)) // if it is closed, the next read says so
	}
	return n, err
}
