package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gamay-db/gamay/internal/client"
)

// A session is one run of a command that talks to a server.
type session struct {
	server   *client.Client
	out, log *printer // standard output takes results, and standard error progress and warnings
}

// asClient gives cmd the --server flag, and has it call run.
func asClient(cmd *cobra.Command, run func(ctx context.Context, s *session, args []string) error) *cobra.Command {
	cmd.Flags().SortFlags = false
	address := cmd.Flags().String("server", "http://127.0.0.1:9000", "the server's `URL`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		server, err := client.New(*address)
		if err != nil {
			return fmt.Errorf("--server: %w", err)
		}
		s := &session{server: server, out: &printer{to: cmd.OutOrStdout()}, log: &printer{to: cmd.ErrOrStderr()}}
		switch err := run(cmd.Context(), s, args); {
		case errors.Is(err, context.Canceled):
			return errors.New("interrupted")
		case err != nil:
			// It may quote a message, and the server knows --force as a parameter.
			return errors.New(printable(strings.ReplaceAll(err.Error(), "force=true", "--force")))
		}
		return s.out.err
	}
	return cmd
}

// expectArgs wants from one to most arguments. It repeats none of them, since a stray one may be a password.
func expectArgs(most int, what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < 1 || len(args) > most {
			return fmt.Errorf("expected %s, found %s; see %s --help", what, plural(len(args), "argument"), cmd.CommandPath())
		}
		return nil
	}
}
