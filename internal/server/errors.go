package server

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/gamay-db/gamay/internal/suggest"
	"github.com/gamay-db/gamay/internal/vector"
)

// The kinds of refusal, for errors.Is. Any other error is a fault of the server or its disk.
var (
	ErrInvalid     = errors.New("invalid")
	ErrNotFound    = errors.New("not found")
	ErrConflict    = errors.New("conflict")
	ErrUnavailable = errors.New("unavailable")
)

var (
	errClosed   = refuse(ErrUnavailable, "the server is shutting down")
	errReplaced = refuse(ErrUnavailable, "the table was rebuilt or opened again meanwhile; try again")
)

// A refusal is a message that matches its kind without repeating it.
type refusal struct {
	error
	kind error
}

func (r refusal) Unwrap() []error { return []error{r.kind, r.error} }

func refuse(kind error, format string, args ...any) error {
	return refusal{fmt.Errorf(format, args...), kind}
}

// missing says that there is no schema or table of a name, and which one may have been meant.
func missing[V any](what, name string, existing map[string]V) string {
	message := what + " " + vector.Excerpt(name) + " does not exist"
	if hint := suggest.Hint(name, names(existing)); hint != "" {
		message += "; " + hint
	}
	return message
}

// names returns sorted keys, and never nil.
func names[V any](existing map[string]V) []string {
	sorted := slices.AppendSeq(make([]string, 0, len(existing)), maps.Keys(existing))
	slices.Sort(sorted)
	return sorted
}
