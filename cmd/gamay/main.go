package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/gamay-db/gamay/internal/shell"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once, which loses nothing either
	if err := newRootCommand().ExecuteContext(ctx); err != nil {
		os.Exit(report(os.Stderr, err))
	}
}

// The exit statuses of a command that did not succeed. Go's runtime has 2.
const (
	statusFailed      = 1
	statusRejected    = 3
	statusUnchecked   = 4
	statusInterrupted = 130
)

// report prints an error, and returns its exit status.
func report(log io.Writer, err error) int {
	_, _ = fmt.Fprintln(log, "gamay:", err)
	switch failure, isSQL := errors.AsType[*shell.Error](err); {
	case isSQL:
		_, _ = io.WriteString(log, failure.Excerpt)
	case errors.Is(err, errRejected):
		return statusRejected
	case errors.Is(err, errUnchecked):
		return statusUnchecked
	case errors.Is(err, errInterrupted):
		return statusInterrupted
	}
	return statusFailed
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "gamay",
		Short: "A realtime OLAP server for database change streams",
		Long: `Gamay keeps an exact, columnar copy of a database from its Debezium change stream, and
answers SQL over Apache Pinot's HTTP API. Try gamay quickstart.

Every flag can also be set by a variable: GAMAY_DATA_DIR for --data-dir.`,
		Example: `  gamay serve --data-dir data
  gamay mirror kafka://localhost:9092 --topics 'shop.public.*'
  gamay sql "SELECT count(*) FROM orders"`,
		Version:           describeVersion(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return readEnvironment(cmd.Flags()) },
	}
	root.SetVersionTemplate("gamay {{.Version}}\n")
	root.SetFlagErrorFunc(explainFlagError)
	addGroup(root, "Run a server:", newQuickstartCommand(), newServeCommand())
	addGroup(root, "Create, fill and query tables:", newMirrorCommand(), newApplyCommand(), newLoadCommand(), newSQLCommand())
	addGroup(root, "Look after data:", newBackupCommand(), newRestoreCommand(), newPurgeCommand(), newVerifyCommand(), newRebuildCommand(),
		newClusterCommand())
	root.AddCommand(newVersionCommand())
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
	}
	root.AddCommand(commands...)
}
