// Package bug turns a panic into an error, so that it fails only the piece of work that met it.
package bug

import (
	"fmt"
	"runtime/debug"
)

// An Error is a panic: a fault in Gamay itself.
type Error struct {
	Cause error
	Stack []byte
}

func (e *Error) Error() string { return "internal error: " + e.Cause.Error() }

func (e *Error) Unwrap() error { return e.Cause }

// Contain stores a panic in *err, as an *Error unless [ExplainFaults] knows better. It must be deferred directly.
func Contain(err *error) {
	value := recover()
	if value == nil {
		return
	}
	if passedOn, ok := value.(*Error); ok { // by the goroutine that met it, with that one's stack
		*err = passedOn
		return
	}
	cause, ok := value.(error)
	if !ok {
		cause = fmt.Errorf("%v", value)
	}
	if *err = explainFault(cause); *err == nil {
		*err = &Error{Cause: cause, Stack: debug.Stack()}
	}
}

// Guard runs work that reads mapped files, and returns a panic or a page that the disk cannot deliver as [Contain] does.
func Guard(work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer Contain(&err)
	return work()
}
