package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/gamay-db/gamay/internal/quickstart"
)

const quickstartWelcome = `
Gamay is following a live shop: the tables customers, products and orders.
The materialized views customer_totals and customer_orders keep up with them.

  Console  %[1]s
  Kafka    %[2]s (in memory; Debezium events in shop.public.*)

Run this twice, and see the answer change:

  curl %[3]s%[1]s/query/sql -H 'Content-Type: application/json' -d '{"sql": "SELECT status, count(*), sum(amount) FROM orders GROUP BY status ORDER BY status"}'

Ctrl-C stops the demo and discards its data. For data that stays, use gamay serve.
`

func newQuickstartCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "quickstart",
		Short: "Run a server with a live demo shop",
		Long: `Run a server, a Kafka-protocol broker in memory, and a simulated shop whose inserts, updates
and deletes reach the server as Debezium events. Nothing is kept when it stops.`,
		Args: cobra.NoArgs,
	}
	options := addServeFlags(cmd)
	options.logLevel = slog.LevelWarn // so that the welcome stays on the screen
	cmd.Flags().Lookup("log-level").DefValue = options.logLevel.String()
	cmd.Flags().Lookup("data-dir").Hidden = true
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if cmd.Flags().Changed("data-dir") {
			cmd.PrintErrf("The quickstart keeps no data, and leaves %s alone.\n", options.dataDir)
		}
		// Offsets into a broker that lives in memory mean nothing to the next run, so the data folder goes with it,
		// even when the demo is ended by closing its terminal.
		ctx := cmd.Context()
		if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
			var stop context.CancelFunc
			ctx, stop = signal.NotifyContext(ctx, syscall.SIGHUP)
			defer stop()
		}
		if options.dataDir, err = os.MkdirTemp("", "gamay-quickstart-"); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(options.dataDir)) }()
		if err := runQuickstart(ctx, options, cmd.OutOrStdout()); !errors.Is(err, context.Canceled) {
			return err
		}
		return nil
	}
	return cmd
}

func runQuickstart(ctx context.Context, options *serveOptions, out io.Writer) error {
	demo, err := quickstart.Start(ctx)
	if err != nil {
		return err
	}
	defer demo.Close()

	login := ""
	options.setUp = func(ctx context.Context, asAdmin http.Handler, hasCredentials bool) error {
		if hasCredentials {
			login = "-u NAME "
		}
		if err := demo.CreateTables(ctx, asAdmin); err != nil {
			return err
		}
		return quickstart.CreateViews(ctx, asAdmin)
	}
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.Go(func() error { return demo.Run(ctx) })
	tasks.Go(func() error {
		return serve(ctx, options, func(_ context.Context, url string) error {
			_, err := fmt.Fprintf(out, quickstartWelcome, url, demo.Broker(), login)
			return err
		})
	})
	return tasks.Wait()
}
