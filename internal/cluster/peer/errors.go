package peer

import (
	"errors"
	"fmt"

	"github.com/gamay-db/gamay/internal/query"
	"github.com/gamay-db/gamay/internal/refusal"
)

// The failures that are one server's and not the call's, for errors.Is. Any other would be the same on every replica.
var (
	// ErrNotNow may pass in a moment: the replica is behind, is being opened, or is no longer there.
	ErrNotNow = errors.New("not now")
	// ErrBusy will pass, though perhaps not soon: a materialized view is being built, or is catching up.
	ErrBusy = errors.New("busy")
	// ErrUnreachable is of a server that did not answer, or broke off. It may pass too.
	ErrUnreachable = errors.New("unreachable")
	// ErrUnable will not pass soon, but another replica may do better.
	ErrUnable = errors.New("unable")
)

var classes = []error{ErrNotNow, ErrBusy, ErrUnreachable, ErrUnable}

// A classed error matches its class without repeating it.
type classed struct {
	error
	class error
}

func (c classed) Unwrap() []error { return []error{c.class, c.error} }

// NotNow returns an ErrNotNow with a message as fmt.Errorf makes it.
func NotNow(format string, args ...any) error { return classed{fmt.Errorf(format, args...), ErrNotNow} }

// Busy returns an ErrBusy with a message as fmt.Errorf makes it.
func Busy(format string, args ...any) error { return classed{fmt.Errorf(format, args...), ErrBusy} }

// Unable makes an error an ErrUnable.
func Unable(err error) error { return classed{err, ErrUnable} }

// ClassOf returns which of these failures err is, or nil if it is the call's own.
func ClassOf(err error) error {
	if c, ok := errors.AsType[classed](err); ok {
		return c.class
	}
	if errors.Is(err, query.ErrUnfit) {
		return ErrUnable
	}
	return nil
}

// A failure is an error on the wire.
type failure struct {
	Class   string `json:"class,omitempty"`
	Refusal string `json:"refusal,omitempty"`
	Error   []byte `json:"error"`
}

func failureOf(err error) *failure {
	if err == nil {
		return nil
	}
	f := &failure{Refusal: refusal.KindName(err), Error: query.EncodeError(err)}
	if class := ClassOf(err); class != nil {
		f.Class = class.Error()
	}
	return f
}

func (f *failure) err() error {
	if f == nil {
		return nil
	}
	err := query.DecodeError(f.Error)
	if f.Refusal != "" {
		err = refusal.Named(f.Refusal, err.Error())
	}
	for _, class := range classes {
		if class.Error() == f.Class {
			return classed{err, class}
		}
	}
	return err
}
