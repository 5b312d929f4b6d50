package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gamay-db/gamay/internal/pg"
	"github.com/gamay-db/gamay/internal/verify"
)

var (
	errDiffers   = errors.New("differs from its source")
	errUnchecked = errors.New("could not check")
)

func newVerifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify TABLE",
		Short: "Compare a table with its PostgreSQL source, and repair it",
		Long: `Compare an upsert table with the PostgreSQL table that it copies, while both are written.
Each side adds up checksums over ranges of keys, so few rows travel. Keys that differ are
watched until changes on their way have arrived, and those that remain are printed.

A mirrored table is checked by the server, which needs the role admin. With --source this
command connects to PostgreSQL itself, and needs the role read, or write to repair.

It exits with 0 if the tables are equal or have been repaired, with 1 if they differ, and
with 4 if it could not check all of the table.`,
		Example: `  gamay verify orders
  gamay verify orders --repair
  gamay verify orders --source postgres://reader@db/shop --source-table sales.orders`,
		Args: expectArgs(1, "the name of one table"),
	}
	var o verify.Options
	flags := cmd.Flags()
	source := flags.String("source", "", "the database's `URL`, for a table that is fed through Kafka; with a password, better given as GAMAY_SOURCE")
	flags.StringVar(&o.SourceTable, "source-table", "", "the source as `SCHEMA.TABLE`, if the topic's name does not end in it")
	flags.StringVar(&o.Slot, "slot", "", "the `name` of the connector's slot, so that only it is waited for")
	flags.BoolVar(&o.Repair, "repair", false, "repair the keys that differ, and check them again")
	flags.IntVar(&o.Concurrency, "concurrency", verify.DefaultConcurrency, "the `number` of statements that PostgreSQL runs at once")
	flags.IntVar(&o.RangeRows, "range-rows", verify.DefaultRangeRows, "the `number` of rows that one statement reads")
	flags.DurationVar(&o.Settle, "settle", 0, "how long a difference must persist once the table has caught up (default 1s for a mirror, else 10s)")
	flags.DurationVar(&o.Patience, "patience", verify.DefaultPatience, "how much longer a key that keeps changing is watched")
	flags.IntVar(&o.Show, "show", verify.DefaultShow, "the `number` of keys to print")
	asJSON := flags.Bool("json", false, "print the report as JSON")
	asClient(cmd, func(ctx context.Context, s *session, args []string) error {
		report, err := runVerify(ctx, s, args[0], *source, o)
		if err != nil {
			return err
		}
		if *asJSON {
			s.out.err = json.NewEncoder(s.out.to).Encode(report)
		} else {
			printVerified(s.out, report, o.Repair)
		}
		return verdictOf(report)
	})
	return failingAsUnchecked(cmd)
}

func runVerify(ctx context.Context, s *session, table, source string, o verify.Options) (*verify.Report, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	if bar := newProgressBar(s.log.to); bar.terminal != nil {
		o.Progress = func(rows int64) { bar.draw("read " + plural(rows, "row") + " of the source") }
		defer bar.draw("")
	}
	if source == "" {
		if o.SourceTable != "" || o.Slot != "" {
			return nil, errors.New("--source-table and --slot go with --source")
		}
		return s.server.VerifyMirror(ctx, table, o)
	}
	address, err := pg.ParseAddress(source)
	if err != nil {
		return nil, fmt.Errorf("--source: %w", err)
	}
	return s.server.Verify(ctx, table, address, o)
}

func verdictOf(r *verify.Report) error {
	switch {
	case r.Differing() > 0:
		return fmt.Errorf("%s %w in %s", r.Table, errDiffers, plural(r.Differing(), "key"))
	case r.Unsettled > 0:
		return fmt.Errorf("%s of %s did not settle; try again, or with more --patience", plural(r.Unsettled, "key"), r.Table)
	}
	return nil
}

// failingAsUnchecked keeps the status 1 for a difference. Every other failure, a mistyped flag included, gets its own.
func failingAsUnchecked(cmd *cobra.Command) *cobra.Command {
	mark := func(err error) error {
		if err == nil || errors.Is(err, errDiffers) || errors.Is(err, errInterrupted) {
			return err
		}
		return &reworded{err.Error(), errUnchecked}
	}
	args, run := cmd.Args, cmd.RunE
	cmd.Args = func(cmd *cobra.Command, given []string) error { return mark(args(cmd, given)) }
	cmd.RunE = func(cmd *cobra.Command, given []string) error { return mark(run(cmd, given)) }
	cmd.PersistentPreRunE = func(cmd *cobra.Command, given []string) error { return mark(cmd.Root().PersistentPreRunE(cmd, given)) }
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return mark(explainFlagError(cmd, err)) })
	return cmd
}
