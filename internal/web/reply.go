package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/refusal"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/vfs"
)

// An errorReply is Pinot's answer to a request that failed, and the error that asks for that answer.
type errorReply struct {
	Code    int    `json:"code"`
	Message string `json:"error"`
}

func (e *errorReply) Error() string { return e.Message }

func refuse(code int, format string, args ...any) error {
	return &errorReply{code, fmt.Sprintf(format, args...)}
}

var statusOfKind = map[error]int{
	refusal.ErrInvalid:     http.StatusBadRequest,
	refusal.ErrNotFound:    http.StatusNotFound,
	refusal.ErrConflict:    http.StatusConflict,
	refusal.ErrUnavailable: http.StatusServiceUnavailable,
}

// explain returns the answer to an error, and logs it if the server is at fault.
func (a *api) explain(r *http.Request, err error) errorReply {
	if reply, ok := errors.AsType[*errorReply](err); ok {
		return *reply
	}
	if body, ok := errors.AsType[*ingest.BodyError](err); ok {
		return errorReply{http.StatusBadRequest, body.Error()}
	}
	if kind := refusal.KindOf(err); kind != nil {
		return errorReply{statusOfKind[kind], err.Error()}
	}
	if vfs.IsFull(err) {
		return errorReply{http.StatusServiceUnavailable, "The disk is full; make room and try again: " + err.Error()}
	}
	if r.Context().Err() != nil {
		return errorReply{http.StatusServiceUnavailable, "The request was cancelled"}
	}
	a.log.Error("a request failed", "method", r.Method, "path", r.URL.Path, "error", err)
	return errorReply{http.StatusInternalServerError, err.Error()}
}

func (a *api) writeError(w http.ResponseWriter, r *http.Request, err error) {
	switch reply := a.explain(r, err); r.URL.Path {
	case "/query/sql", "/query", "/sql":
		// Without these two, pinotdb reports a timeout in place of the cause.
		writeJSON(w, reply.Code, struct {
			errorReply
			Queried   int `json:"numServersQueried"`
			Responded int `json:"numServersResponded"`
		}{errorReply: reply})
	default:
		writeJSON(w, reply.Code, reply)
	}
}

func writeJSON[T any](w http.ResponseWriter, status int, value T) {
	w.Header().Set("Content-Type", "application/json")
	if status == http.StatusServiceUnavailable && w.Header().Get("Retry-After") == "" {
		w.Header().Set("Retry-After", "1")
	}
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false) // nosniff keeps a browser from reading it as a page
	_ = encoder.Encode(value)    // only a client that has gone can fail this
}

// answer writes a 200. It returns nil, so that a handler can end with it.
func answer[T any](w http.ResponseWriter, value T) error {
	writeJSON(w, http.StatusOK, value)
	return nil
}

// answerText is answer for plain text.
func answerText(w http.ResponseWriter, text string) error {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(w, text) // only a client that has gone can fail this
	return nil
}

type statusReply struct {
	Status string `json:"status"`
}

// notesReply is part of the answer to every request that carries a config.
type notesReply struct {
	Unrecognized map[string]json.RawMessage `json:"unrecognizedProperties"`
	Warnings     []string                   `json:"warnings,omitempty"`
}

func answerStored(w http.ResponseWriter, notes schema.Notes, status string) error {
	return answer(w, struct {
		notesReply
		statusReply
	}{notesReply(notes), statusReply{status}})
}
