package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
)

func newPurgeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "purge TABLE",
		Short: "Erase a table's deleted and replaced rows from the disk",
		Long: `Erase from the data folder all that queries no longer see of a table: deleted, replaced,
truncated and expired rows, dropped columns, the log and the rejected messages. Live rows
stay, and ingest and queries go on. The command exits with 0 only once all is erased.

The primary key of a deleted row stays, so that an older message cannot bring the row back.
If keys must go too, add --forget-deletes. Kafka and earlier backups keep their own copies.`,
		Example: `  gamay purge customers
  gamay purge subscribers --forget-deletes`,
		Args: expectArgs(1, "the name of one table"),
	}
	forget := cmd.Flags().Bool("forget-deletes", false, "also erase the keys of deleted rows; an older version that arrives later then brings its key back")
	return asClient(cmd, func(ctx context.Context, s *session, args []string) error {
		tables, err := s.server.Purge(ctx, args[0], *forget)
		if errors.Is(err, context.Canceled) {
			return fmt.Errorf("%w, so %s is purged only in part; run the command again", errInterrupted, args[0])
		}
		for _, t := range tables {
			s.out.line(fmt.Sprintf("table %s purged: erased %s and %s", t.Table, plural(t.Rows, "dead row"), plural(t.Rejections, "rejected message")))
			if kept := t.Markers - t.KeyChanges; kept > 0 && !*forget {
				s.out.line("  kept the primary key of " + plural(kept, "deleted row") + "; --forget-deletes erases that too")
			}
			if t.KeyChanges > 0 {
				s.out.line("  kept the values of " + plural(t.KeyChanges, "row") + " whose new key has yet to arrive; purge again once it has")
			}
		}
		return err
	})
}
