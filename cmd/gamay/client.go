package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/gamay-db/gamay/internal/client"
)

// A session is one run of a command that talks to a server.
type session struct {
	server   *client.Client
	out, log *printer // standard output takes results, and standard error progress and warnings
}

var errInterrupted = errors.New("interrupted")

// asClient gives cmd the flags that reach a server, and has it call run. If its usage starts with TABLE, shells
// complete that from the server.
func asClient(cmd *cobra.Command, run func(ctx context.Context, s *session, args []string) error) *cobra.Command {
	cmd.Flags().SortFlags = false
	o := addConnectFlags(cmd.Flags())
	completeFlag(cmd, "ca-file", filesEndingIn("pem", "crt", "cer"))
	if usage := strings.Fields(cmd.Use); cmd.ValidArgsFunction == nil && len(usage) > 1 && strings.Trim(usage[1], "[].") == "TABLE" {
		cmd.ValidArgsFunction = completeTable(o)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := o.askForPassword(cmd); err != nil {
			return err
		}
		server, err := o.connect(cmd)
		if err != nil {
			return err
		}
		s := &session{server: server, out: &printer{to: cmd.OutOrStdout()}, log: &printer{to: cmd.ErrOrStderr()}}
		switch err := run(cmd.Context(), s, args); {
		case errors.Is(err, context.Canceled):
			return errInterrupted
		case err != nil:
			// It may quote a message, and the server knows --force as a parameter.
			return &reworded{printable(strings.ReplaceAll(err.Error(), "force=true", "--force")), err}
		}
		return s.out.err
	}
	return cmd
}

// A reworded is an error under another text.
type reworded struct {
	text  string
	cause error
}

func (r *reworded) Error() string { return r.text }
func (r *reworded) Unwrap() error { return r.cause }

// expectArgs wants from one to most arguments. It repeats none of them, since a stray one may be a password.
func expectArgs(most int, what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < 1 || len(args) > most {
			return fmt.Errorf("expected %s, found %s; see %s --help", what, plural(len(args), "argument"), cmd.CommandPath())
		}
		return nil
	}
}

// refuseFlags fails if one of the named flags is on the command line, where it would be ignored. Variables are shared
// by all commands, so they do not count.
func refuseFlags(cmd *cobra.Command, why string, names ...string) error {
	for _, name := range names {
		if cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s %s", name, why)
		}
	}
	return nil
}

// pause waits between two polls, and fails if ctx ends first.
func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

// abandonable returns a reader that fails once ctx ends, even while a terminal or a pipe keeps r waiting.
func abandonable(ctx context.Context, r io.Reader) io.Reader {
	out, in := io.Pipe()
	stop := context.AfterFunc(ctx, func() { in.CloseWithError(ctx.Err()) })
	go func() {
		defer stop()
		_, err := io.Copy(in, r)
		in.CloseWithError(err)
	}()
	return out
}
