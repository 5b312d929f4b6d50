package query

import (
	"context"
	"errors"
	"fmt"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/query/internal/memory"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/wire"
	"github.com/gamay-db/gamay/internal/vector"
)

// sentinels are the errors that keep their identity on the way.
var sentinels = []error{ErrUnfit, vector.ErrTooLarge, context.Canceled, context.DeadlineExceeded, ErrBusy, memory.ErrCrowded}

// A remoteError has the text of another process's error, and wraps those of its causes that a broker acts on.
type remoteError struct {
	text   string
	causes []error
}

func (e *remoteError) Error() string   { return e.text }
func (e *remoteError) Unwrap() []error { return e.causes }

// EncodeError returns a server's failure for [DecodeError].
func EncodeError(err error) []byte {
	encoded, failed := wire.Write(func(c *wire.Coder) { codeError(c, &err) })
	if failed != nil {
		return EncodeError(errors.New(err.Error()))
	}
	return encoded
}

// DecodeError returns an error that a broker treats as it would have treated the original.
func DecodeError(encoded []byte) (err error) {
	if failed := wire.Read(encoded, func(c *wire.Coder) { codeError(c, &err) }); failed != nil {
		return unfit{fmt.Errorf("cannot read a server's error: %w", failed)}
	}
	return err
}

func codeError(c *wire.Coder, err *error) {
	var remote remoteError
	if !c.Reading() {
		remote.text = (*err).Error()
	}
	c.Text(&remote.text)
	worded, _ := errors.AsType[*sql.Error](*err)
	wire.Optional(c, &worded, func(e *sql.Error) {
		wire.Enum(c, &e.Code, sql.Cancelled)
		c.Check(e.Code >= sql.Syntax, "an error has no code")
		c.Span(&e.Span)
		c.Text(&e.Msg)
		c.Text(&e.Hint)
		remote.causes = append(remote.causes, e)
	})
	if panicked, ok := errors.AsType[*bug.Error](*err); c.Is(ok) {
		var cause, stack string
		if ok {
			cause, stack = panicked.Cause.Error(), string(panicked.Stack)
		}
		c.Text(&cause)
		c.Text(&stack)
		remote.causes = append(remote.causes, &bug.Error{Cause: errors.New(cause), Stack: []byte(stack)})
	}
	for _, sentinel := range sentinels {
		if c.Is(errors.Is(*err, sentinel)) {
			remote.causes = append(remote.causes, sentinel)
		}
	}
	if c.Reading() {
		*err = &remote
	}
}
