// Package turn lets long computations give way to what must be prompt: rows on their way in, and small requests.
//
// Go has no priorities. It leaves a busy goroutine its core for 10 ms, and while every core is busy it looks at the
// network only as often. runtime.Gosched does not help with that, because a goroutine that yields is runnable again at
// once, and the scheduler polls the network only when nothing is. So a [Taker] waits for the network itself, on a pipe
// to which it has just written. It comes back when everything else has had a core, or after Go's 10 ms.
//
// [Nudge] is the other half of being prompt: it tells a goroutine that there is work, without waiting for it.
package turn

import "time"

// A turn lasts a quarter of the wait before it, within these bounds. So work that gives way keeps about a fifth of
// a core, however much else there is to do.
const (
	shortest = time.Millisecond
	longest  = 5 * time.Millisecond
)

// A Taker is one goroutine's share of the processor.
type Taker struct {
	since  time.Time
	length time.Duration
}

// Begin starts the first turn, so work that is over within it never waits.
func Begin() Taker { return Taker{time.Now(), shortest} }

// GiveWay lets others run if the turn is over. It is cheap enough to call every few microseconds.
func (t *Taker) GiveWay() {
	worked := time.Since(t.since)
	if worked < t.length {
		return
	}
	ended := t.since.Add(worked)
	awaitPoll()
	t.since = time.Now()
	t.length = min(max(t.since.Sub(ended)/4, shortest), longest)
}
