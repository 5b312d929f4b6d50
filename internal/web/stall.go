package web

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"time"

	"github.com/gamay-db/gamay/internal/access"
	"github.com/gamay-db/gamay/internal/machine"
)

// A tolerance is how long a server waits for its clients.
type tolerance struct {
	patience time.Duration // with one that neither sends nor reads
	grace    time.Duration // with one that is slow while others wait for it
}

// A response remembers its status, and gives up on a client that has stopped reading: an unread answer holds
// query memory. Deadlines are set for each write, so that a slow client is served to the end, if nobody waits for it.
type response struct {
	http.ResponseWriter
	tolerance
	status    int
	bodyBegun bool          // some of the request's body has been asked for
	bodyOver  bool          // it has ended, or failed
	route     *guarded      // nil until one is found
	caller    access.Caller // once the route has needed one

	sending, reading *pace // of the client; nil unless it may be holding up others
	bodyLease        *machine.Lease
}

// mostPerDeadline keeps a long write from having to end within one deadline.
const mostPerDeadline = 256 << 10

func (w *response) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

func (w *response) Write(data []byte) (written int, err error) {
	for {
		if w.beginWrite(); !w.reading.begin() {
			return written, errTooSlow
		}
		n, err := w.ResponseWriter.Write(data[written:min(len(data), written+mostPerDeadline)])
		w.reading.end(n)
		if written += n; err != nil || written == len(data) {
			return written, err
		}
	}
}

// FlushError serves http.ResponseController.
func (w *response) FlushError() error {
	w.beginWrite()
	return http.NewResponseController(w.ResponseWriter).Flush()
}

func (w *response) beginWrite() {
	w.status = cmp.Or(w.status, http.StatusOK)
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(w.patience)) // not every writer has one
}

// Unwrap serves http.ResponseController.
func (w *response) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// A requestBody gives up on a client that has stopped sending: an unfinished push holds up its table's others.
type requestBody struct {
	io.ReadCloser
	response *response
	budget   *machine.Budget
}

// awaitMemory takes what the body needs for as long as the request lasts.
func (b *requestBody) awaitMemory(ctx context.Context, bytes int) (err error) {
	ctx, cancel := context.WithTimeout(ctx, b.response.patience/3)
	defer cancel()
	if b.response.bodyLease, err = b.budget.Take(ctx, bytes); err != nil {
		return refuse(http.StatusServiceUnavailable, "Other large requests hold the memory for bodies; send it again later")
	}
	return nil
}

func (b *requestBody) Read(dst []byte) (int, error) {
	conn := http.NewResponseController(b.response)
	_ = conn.SetReadDeadline(time.Now().Add(b.response.patience)) // not every writer has one
	var n int
	err := errTooSlow
	if pace := b.response.sending; pace.begin() {
		if n, err = b.ReadCloser.Read(dst); !pace.end(n) {
			err = errTooSlow
		}
	}
	b.response.bodyBegun, b.response.bodyOver = true, err != nil
	if err == nil || err == io.EOF {
		_ = conn.SetReadDeadline(time.Time{}) // past the body, a deadline would cancel the request
	}
	return n, err
}

// abandonBody reads the rest of a body that was refused, for a short while. To close a connection on which the client
// is still sending resets it, and the client would lose the answer that says why.
func (w *response) abandonBody(r *http.Request) {
	if r.ContentLength == 0 || w.bodyOver {
		return
	}
	// The deadline also bounds what net/http reads before it answers, and leaves time for that answer.
	err := http.NewResponseController(w).SetReadDeadline(time.Now().Add(min(w.grace, w.patience/2)))
	if awaitsContinue := r.Header.Get("Expect") != "" && !w.bodyBegun; err == nil && !awaitsContinue {
		_, _ = io.Copy(io.Discard, r.Body) // a client that takes longer may find the connection reset
	}
}
