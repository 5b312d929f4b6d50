package broker

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/query"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

// A failure is one of Pinot's exceptions, with the HTTP status that it has for a client that asks for one.
type failure struct {
	Code    int    `json:"errorCode"`
	Message string `json:"message"`
	status  int
	kind    string
}

const (
	deniedCode        = 180
	busyCode          = 211
	internalErrorCode = 450
)

var errDenied = errors.New("the sender may not change views")

var failures = map[sql.Code]failure{
	sql.Syntax:        {Code: 150, kind: "syntax", status: http.StatusBadRequest},
	sql.UnknownTable:  {Code: 190, kind: "unknown_table", status: http.StatusNotFound},
	sql.Runtime:       {Code: 200, kind: "runtime", status: http.StatusInternalServerError},
	sql.ResourceLimit: {Code: 245, kind: "limit", status: http.StatusServiceUnavailable},
	sql.Timeout:       {Code: 250, kind: "timeout", status: http.StatusRequestTimeout},
	sql.Cancelled:     {Code: 503, kind: "cancelled", status: http.StatusServiceUnavailable},
	sql.Invalid:       {Code: 700, kind: "invalid", status: http.StatusBadRequest},
	sql.UnknownColumn: {Code: 710, kind: "unknown_column", status: http.StatusBadRequest},
}

func failureOf(err error) *failure {
	code, message := sql.Runtime, err.Error()
	switch known, isKnown := errors.AsType[*sql.Error](err); {
	case isKnown:
		code = known.Code
	case errors.Is(err, context.Canceled):
		code, message = sql.Cancelled, "the query was cancelled"
	case errors.Is(err, vector.ErrTooLarge):
		code, message = sql.ResourceLimit, "the query is over a limit: "+vector.ErrTooLarge.Error()
	case errors.Is(err, query.ErrBusy):
		return &failure{Code: busyCode, kind: "busy", Message: message, status: http.StatusServiceUnavailable}
	case errors.Is(err, errDenied):
		return &failure{Code: deniedCode, kind: "denied", Message: message, status: http.StatusForbidden}
	case errors.As(err, new(*bug.Error)):
		return &failure{Code: internalErrorCode, kind: "internal", Message: message, status: http.StatusInternalServerError}
	}
	f := failures[code]
	f.Message = message
	return &f
}

// Refusal returns the response to a request that never reached the broker, with one of Pinot's error codes.
func Refusal(code int, message string) *Response {
	return &Response{failure: &failure{Code: code, kind: "request", Message: message, status: http.StatusBadRequest}}
}

// Busy returns the response to a request that was turned away because of others, and may be sent again.
func Busy(message string) *Response {
	return &Response{failure: failureOf(fmt.Errorf("%w: %s", query.ErrBusy, message))}
}

// FailureKinds returns every word that [Response.FailureKind] can give.
func FailureKinds() []string {
	kinds := []string{"request", "denied", "busy", "internal"}
	for _, f := range failures {
		kinds = append(kinds, f.kind)
	}
	return kinds
}
