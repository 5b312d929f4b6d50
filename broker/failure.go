package broker

import (
	"context"
	"errors"
	"net/http"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

// A failure is one of Pinot's exceptions, with the HTTP status that it has for a client that asks for one.
type failure struct {
	Code    int    `json:"errorCode"`
	Message string `json:"message"`
	status  int
}

const internalErrorCode = 450

var failures = map[sql.Code]failure{
	sql.Syntax:        {Code: 150, status: http.StatusBadRequest},
	sql.UnknownTable:  {Code: 190, status: http.StatusNotFound},
	sql.Runtime:       {Code: 200, status: http.StatusInternalServerError},
	sql.ResourceLimit: {Code: 245, status: http.StatusServiceUnavailable},
	sql.Timeout:       {Code: 250, status: http.StatusRequestTimeout},
	sql.Cancelled:     {Code: 503, status: http.StatusServiceUnavailable},
	sql.Invalid:       {Code: 700, status: http.StatusBadRequest},
	sql.UnknownColumn: {Code: 710, status: http.StatusBadRequest},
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
	case errors.As(err, new(*bug.Error)):
		return &failure{Code: internalErrorCode, Message: message, status: http.StatusInternalServerError}
	}
	f := failures[code]
	f.Message = message
	return &f
}

// Refusal returns the response to a request that never reached the broker, with one of Pinot's error codes.
func Refusal(code int, message string) *Response {
	return &Response{failure: &failure{Code: code, Message: message, status: http.StatusBadRequest}}
}
