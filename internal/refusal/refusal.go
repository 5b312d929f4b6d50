// Package refusal holds the errors that say no to a request, as opposed to those that say that something broke. Their
// kind decides the HTTP status, and survives the way from one member of a cluster to another.
package refusal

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

var kinds = []error{ErrInvalid, ErrNotFound, ErrConflict, ErrUnavailable}

// A refusal is a message that matches its kind without repeating it.
type refusal struct {
	error
	kind error
}

func (r refusal) Unwrap() []error { return []error{r.kind, r.error} }

// New returns a refusal of a kind, with a message as fmt.Errorf makes it.
func New(kind error, format string, args ...any) error {
	return refusal{fmt.Errorf(format, args...), kind}
}

// KindOf returns the kind of the outermost refusal in err, or nil if it holds none.
func KindOf(err error) error {
	if r, ok := errors.AsType[refusal](err); ok {
		return r.kind
	}
	for _, kind := range kinds {
		if errors.Is(err, kind) {
			return kind
		}
	}
	return nil
}

// KindName returns the word for an error's kind that Named takes, or "" if it is no refusal.
func KindName(err error) string {
	if kind := KindOf(err); kind != nil {
		return kind.Error()
	}
	return ""
}

// Named makes an error again from its KindName and its message.
func Named(kindName, message string) error {
	for _, kind := range kinds {
		if kind.Error() == kindName {
			return refusal{errors.New(message), kind}
		}
	}
	return errors.New(message)
}

// Missing says that there is no schema or table of a name, and which one may have been meant.
func Missing[V any](what, name string, existing map[string]V) error {
	message := what + " " + vector.Excerpt(name) + " does not exist"
	if hint := suggest.Hint(name, slices.Sorted(maps.Keys(existing))); hint != "" {
		message += "; " + hint
	}
	return refusal{errors.New(message), ErrNotFound}
}
