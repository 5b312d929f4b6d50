package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/gamay-db/gamay/internal/shell"
)

func newSQLCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sql [STATEMENT]",
		Short: "Run SQL, or open a shell",
		Long: `Run the statements in the argument, in --file or on standard input, up to the first that
fails. With none of those, open a shell with history and completion.

Numbers keep every digit. In CSV, NULL is an empty cell and empty text is "", and text that a
spreadsheet would run as a formula gets a ' before it.`,
		Example: `  gamay sql
  gamay sql "SELECT status, count(*) FROM orders GROUP BY status"
  gamay sql --format csv --file report.sql > report.csv
  echo "SELECT * FROM orders" | gamay sql --format jsonl`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 1 {
				return fmt.Errorf("expected one statement, found %s; put quotes around it", plural(len(args), "argument"))
			}
			return nil
		},
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	format := shell.Table
	flags := cmd.Flags()
	file := flags.StringP("file", "f", "", "read the statements from this `file`")
	flags.VarP(&format, "format", "o", "how to print answers: table, vertical, csv, json or jsonl")
	history := flags.String("history-file", "", "the `file` for the shell's history, or none (default ~/.local/state/gamay/history)")
	completeFlag(cmd, "file", filesEndingIn("sql"))
	completeFlag(cmd, "format", oneOf(shell.Formats...))
	return asClient(cmd, func(ctx context.Context, s *session, args []string) error {
		sh := shell.New(s.server, format, cmd.OutOrStdout(), cmd.ErrOrStderr())
		in, _ := cmd.InOrStdin().(*os.File)
		switch out, _ := cmd.OutOrStdout().(*os.File); {
		case len(args) == 1 && flags.Changed("file"):
			return errors.New("give a statement or --file, not both")
		case len(args) == 1 && args[0] != "-":
			return sh.Run(ctx, args[0])
		case *file != "" && *file != "-":
			return sh.RunFile(ctx, *file)
		case len(args) == 0 && *file == "" && shell.IsTerminal(in) && shell.IsTerminal(out):
			return sh.Converse(ctx, historyFile(*history))
		}
		script, err := shell.ReadScript(abandonable(ctx, cmd.InOrStdin()))
		if err != nil {
			return err
		}
		return sh.Run(ctx, script)
	})
}

func historyFile(given string) string {
	switch given {
	case "":
		return shell.DefaultHistoryFile()
	case "none":
		return ""
	}
	return given
}
