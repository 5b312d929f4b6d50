package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/gamay-db/gamay/internal/client"
)

func newRebuildCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rebuild TABLE",
		Short: "Fill a table again from its source",
		Long: `Read a table's topic or PostgreSQL table again, into a new table beside the old one, and swap
the two once the new one has caught up. Queries go on meanwhile. Pushed rows are not carried over.

The command waits, and exits with 0 only after the swap. If it is interrupted the rebuild goes
on in the server: run it again to follow it, or with --cancel to end it.`,
		Example: `  gamay rebuild orders
  gamay rebuild orders --cancel`,
		Args: expectArgs(1, "the name of one table"),
	}
	force := cmd.Flags().Bool("force", false, "rebuild even if rows would be lost, because the topic no longer holds them")
	cancel := cmd.Flags().Bool("cancel", false, "end the running rebuild, and keep the table as it is")
	return asClient(cmd, func(ctx context.Context, s *session, args []string) error {
		table := args[0]
		state, err := s.server.Rebuild(ctx, table)
		switch running := state.State == client.Running; {
		case err != nil:
			return err
		case *cancel && !running:
			return fmt.Errorf("table %s is not being rebuilt", table)
		case *cancel:
			if err = s.server.CancelRebuild(ctx, table); err == nil {
				s.out.line("table " + table + " stays as it was: its rebuild is cancelled")
			}
			return err
		case running:
			s.log.line("following the rebuild of " + table + " that is already running")
		default:
			if err := s.server.StartRebuild(ctx, table, *force); err != nil {
				return err
			}
			s.log.line("rebuilding " + table + " from its source; pushed rows are not carried over")
		}
		if err = followRebuild(ctx, s, table); errors.Is(err, context.Canceled) {
			return fmt.Errorf("%w, but the rebuild goes on; end it with gamay rebuild %s --cancel", errInterrupted, table)
		}
		return err
	})
}

const pollInterval, progressInterval = 100 * time.Millisecond, time.Second

func followRebuild(ctx context.Context, s *session, table string) error {
	source, err := s.server.SourceStatus(ctx, table)
	if err != nil {
		return err
	}
	var shown client.Rebuild
	for shownAt := time.Now(); ; {
		state, err := s.server.Rebuild(ctx, table)
		switch {
		case err != nil:
			return err
		case state.State == client.Done:
			s.out.line(fmt.Sprintf("table %s rebuilt: %s", table, plural(state.Rows, "row")))
			return nil
		case state.State == client.Failed:
			return fmt.Errorf("the rebuild of %s failed: %s", table, state.Error)
		case state.State != client.Running:
			return fmt.Errorf("the server has restarted, which ended the rebuild of %s", table)
		case state != shown && time.Since(shownAt) >= progressInterval:
			shown, shownAt = state, time.Now()
			progress := "  " + plural(state.Rows, "row") + " so far"
			if source.Postgres == nil { // whose lag is bytes of WAL, and says nothing of a snapshot
				progress += ", " + plural(state.Lag, "message") + " to go"
			}
			if state.Error != "" {
				progress += "; waiting: " + state.Error
			}
			s.log.line(progress)
		}
		if err := pause(ctx, pollInterval); err != nil {
			return err
		}
	}
}
