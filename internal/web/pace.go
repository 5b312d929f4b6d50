package web

import (
	"errors"
	"net/http"
	"sync"
	"time"
)

// A client that holds something which others wait for must move leastRate bytes a second, and may fall behind that by the
// server's grace. One that holds up nobody may be as slow as it likes.
const leastRate = 256 << 10

var errTooSlow = errors.New("the client is too slow for those that wait")

// A pace watches one such client. Only the time that the server spends waiting for it counts. A nil one does nothing.
type pace struct {
	grace    time.Duration
	isWanted func() bool
	cut      func(time.Time) error // sets the deadline of the read or write that waits

	mu     sync.Mutex
	timer  *time.Timer   // nil once it has stopped
	since  time.Time     // zero unless a read or write waits
	behind time.Duration // before that
	isCut  bool
}

// hurrySender holds the rest of the request's body to the pace, until the result is called.
func (w *response) hurrySender(isWanted func() bool) (stop func()) {
	w.sending = newPace(w.grace, isWanted, http.NewResponseController(w).SetReadDeadline)
	return w.sending.stop
}

// hurryReader does the same for the answer.
func (w *response) hurryReader(isWanted func() bool) (stop func()) {
	w.reading = newPace(w.grace, isWanted, http.NewResponseController(w).SetWriteDeadline)
	return w.reading.stop
}

func newPace(grace time.Duration, isWanted func() bool, cut func(time.Time) error) *pace {
	p := &pace{grace: grace, isWanted: isWanted, cut: cut}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timer = time.AfterFunc(p.grace, p.look)
	return p
}

func (p *pace) look() {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.timer == nil:
	case !p.since.IsZero() && p.behind+time.Since(p.since) > p.grace && p.isWanted():
		p.isCut = p.cut(time.Now()) == nil
	default:
		p.timer.Reset(p.grace / 8)
	}
}

func (p *pace) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timer.Stop()
	p.timer = nil
}

// begin notes the start of a read or write, whose deadline has been set. It reports false if the client has been cut.
func (p *pace) begin() bool {
	if p == nil {
		return true
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.since = time.Now()
	return !p.isCut
}

// end notes the bytes that it moved, and reports false if the client has been cut.
func (p *pace) end(bytes int) bool {
	if p == nil {
		return true
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.behind = max(0, p.behind+time.Since(p.since)-time.Duration(bytes)*time.Second/leastRate)
	p.since = time.Time{}
	return !p.isCut
}
