package web

import (
	"cmp"
	"io"
	"net/http"
	"time"
)

// A response remembers its status, and gives up on a client that has stopped reading: an unread answer holds
// query memory. Deadlines are set for each write, so that a slow client is served to the end.
type response struct {
	http.ResponseWriter
	patience time.Duration
	status   int
}

func (w *response) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

func (w *response) Write(data []byte) (int, error) {
	w.status = cmp.Or(w.status, http.StatusOK)
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(w.patience)) // not every writer has one
	return w.ResponseWriter.Write(data)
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
	if err == nil || err == io.EOF {
		_ = conn.SetReadDeadline(time.Time{}) // past the body, a deadline would cancel the request
	}
	return n, err
}
