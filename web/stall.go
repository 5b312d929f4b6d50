package web

import (
	"cmp"
	"io"
	"net/http"
	"time"

	"github.com/gamay-db/gamay/internal/access"
)

// A response remembers its status, and gives up on a client that has stopped reading: an unread answer holds
// query memory. Deadlines are set for each write, so that a slow client is served to the end.
type response struct {
	http.ResponseWriter
	patience time.Duration
	status   int
	bodyOver bool          // the request's body has ended, or failed
	route    *guarded      // nil until one is found
	caller   access.Caller // once the route has needed one
}

// mostPerDeadline keeps a long write from having to end within one deadline.
const mostPerDeadline = 256 << 10

func (w *response) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

func (w *response) Write(data []byte) (written int, err error) {
	for {
		w.beginWrite()
		n, err := w.ResponseWriter.Write(data[written:min(len(data), written+mostPerDeadline)])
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
}

func (b *requestBody) Read(dst []byte) (int, error) {
	conn := http.NewResponseController(b.response)
	_ = conn.SetReadDeadline(time.Now().Add(b.response.patience)) // not every writer has one
	n, err := b.ReadCloser.Read(dst)
	b.response.bodyOver = err != nil
	if err == nil || err == io.EOF {
		_ = conn.SetReadDeadline(time.Time{}) // past the body, a deadline would cancel the request
	}
	return n, err
}

// abandonBody bounds the wait for the rest of a body that was refused, which net/http reads before it answers. It
// leaves time for that answer.
func (w *response) abandonBody(r *http.Request) {
	if r.ContentLength != 0 && !w.bodyOver {
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(w.patience / 2)) // not every writer has one
	}
}
