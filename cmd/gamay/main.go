package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once, which loses nothing either
	if err := newRootCommand().ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "gamay:", err)
		os.Exit(1)
	}
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "gamay",
		Short: "A realtime OLAP server for database change streams",
		Long: `Gamay keeps an exact, columnar copy of a database from its Debezium change stream, and
answers SQL over Apache Pinot's HTTP API. Try gamay quickstart.

Every flag can also be set by a variable: GAMAY_DATA_DIR for --data-dir.`,
		Version:           describeVersion(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return readEnvironment(cmd.Flags()) },
	}
	root.SetVersionTemplate("gamay {{.Version}}\n")
	root.SetFlagErrorFunc(explainFlagError)
	root.AddCommand(newServeCommand(), newQuickstartCommand(), newMirrorCommand(), newApplyCommand(), newRebuildCommand(), newVersionCommand())
	root.AddCommand(storageCommands()...)
	return root
}
