package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gamay-db/gamay/internal/load"
)

var errRejected = errors.New("rejected")

const readerPrefix = "recordReader.prop."

// readingFlags stand for the keys of Pinot's batchConfigMapStr.
var readingFlags = []struct {
	name, key, usage string
	choices          []string
}{
	{"input-format", "inputFormat", "the files' `format`, if neither name nor content tells: json, csv, parquet or avro", load.Formats},
	{"encoding", readerPrefix + "encoding", "the `name` of an encoding other than UTF-8, such as windows-1252", []string{"windows-1252", "utf-16le", "shift_jis", "gbk"}},
	{"decimal-mark", readerPrefix + "decimalMark", "the `mark` that settles 1.234 and 1,234: point or comma", []string{"point", "comma"}},
	{"date-order", readerPrefix + "dateOrder", "the `order` that settles 01/02/2024: dmy or mdy", []string{"dmy", "mdy"}},
	{
		"time-unit", readerPrefix + "timeUnit", "the `unit` of numbers in TIMESTAMP columns: s, ms, us, ns, days, spreadsheet or yyyymmdd",
		[]string{"s", "ms", "us", "ns", "days", "spreadsheet", "yyyymmdd"},
	},
	{"dialect", readerPrefix + "fileFormat", "CSV: give the `name` postgres for a database's dump, to keep spaces and \"\", and read {arrays}", []string{"default", "postgres"}},
	{"delimiter", readerPrefix + "delimiter", "CSV: the `character` between cells, if not one of , ; | and tab", nil},
	{"quote", readerPrefix + "quoteCharacter", `CSV: the ` + "`character`" + ` around cells, if not "; '' for none`, nil},
	{"escape", readerPrefix + "escapeCharacter", "CSV: the `character` that escapes the next", nil},
	{"comment", readerPrefix + "commentMarker", "CSV: the `character` that starts a comment line", nil},
	{"null", readerPrefix + "nullStringValue", "CSV: `text` that means NULL, as an empty cell does", nil},
	{"list-delimiter", readerPrefix + "multiValueDelimiter", "CSV: the `character` between the values of a multi-value cell, if not ;", nil},
	{"header", readerPrefix + "header", "CSV: the columns' `names`, with the file's delimiter between them, for a file that has none", nil},
}

func newLoadCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "load TABLE FILE...",
		Short: "Load rows from JSON, CSV, Parquet or Avro files",
		Long: `Load files of any size into a table: JSON Lines, JSON, CSV, TSV, Parquet or Avro, each of
them plain or compressed with gzip. - stands for standard input.

Files are checked first, so one that is broken or ambiguous loads nothing. A bad row is
rejected alone, and the exit status is then 3. After an interruption the command says how
far it came, and how to go on.`,
		Example: `  gamay load orders orders.csv
  gamay load orders --backfill dump/*.parquet
  gamay load orders --date-order dmy --decimal-mark comma export.csv
  psql -c "COPY orders TO STDOUT CSV HEADER" | gamay load orders --dialect postgres -`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) < 2 {
				return fmt.Errorf("expected a table and its files, or - for standard input; see %s --help", cmd.CommandPath())
			}
			return nil
		},
	}
	var o load.Options
	flags := cmd.Flags()
	flags.BoolVar(&o.Backfill, "backfill", false, "let streamed versions of a key win over these rows, so that a dump can load while the stream runs")
	flags.BoolVar(&o.Recent, "recent", false, "with --backfill: confirm that the dump is less than 7 days old")
	skip := flags.Uint64("skip", 0, "skip this `number` of rows of the first file, to continue after an interruption")
	// The readers and the server name their settings as the API does.
	asFlags := []string{"backfill=true", "--backfill", "recent=true", "--recent"}
	for _, f := range readingFlags {
		flags.String(f.name, "", f.usage)
		completeFlag(cmd, f.name, oneOf(f.choices...))
		asFlags = append(asFlags, f.key, "--"+f.name)
	}
	replaceHeader := flags.Bool("replace-header", false, "CSV: --header takes the place of the file's first row")
	reword := strings.NewReplacer(asFlags...).Replace

	return asClient(cmd, func(ctx context.Context, s *session, args []string) error {
		if *replaceHeader && flags.Lookup("header").Value.String() == "" {
			return errors.New("--replace-header goes with --header, which gives the names")
		}
		o.Config = map[string]string{readerPrefix + "skipHeader": fmt.Sprint(*replaceHeader)}
		for _, f := range readingFlags {
			if flag := flags.Lookup(f.name); flag.Changed || flag.Value.String() != "" {
				o.Config[f.key] = flag.Value.String()
			}
		}
		bar := newProgressBar(cmd.ErrOrStderr())
		o.Table, o.Skip, o.Stdin, o.Progress = args[0], int64(min(*skip, math.MaxInt64)), cmd.InOrStdin(), bar.show
		reports, err := load.Run(ctx, s.server, args[1:], o)
		bar.clear()
		if errors.Is(err, context.Canceled) {
			err = errInterrupted
		}
		if err = summarize(s, reports, len(args)-1, err, reword); err != nil {
			return &reworded{reword(err.Error()), err}
		}
		return nil
	})
}

// summarize prints the reports on a number of files, and returns the error that the command ends with.
func summarize(s *session, reports []*load.Report, files int, err error, reword func(string) string) error {
	var accepted, rejected int64
	for _, r := range reports {
		accepted, rejected = accepted+r.Accepted, rejected+r.Rejected
		for _, warning := range r.Warnings {
			s.log.line(r.File + ": warning: " + reword(warning))
		}
		for _, reason := range r.Reasons {
			s.log.line(r.File + ": " + reword(reason))
		}
		if more := r.Rejected - int64(len(r.Reasons)); more > 0 {
			s.log.line(fmt.Sprintf("%s: %s not shown; the console has the table's latest", r.File, plural(more, "rejection")))
		}
		s.out.line(fmt.Sprintf("%s: %s accepted, %d rejected", r.File, plural(r.Accepted, "row"), r.Rejected))
	}
	if len(reports) > 1 {
		s.out.line(fmt.Sprintf("in all: %s accepted, %d rejected", plural(accepted, "row"), rejected))
	}
	switch {
	case err != nil && len(reports) == 0:
		return fmt.Errorf("%w; nothing was loaded", err)
	case err != nil:
		s.log.line(howToGoOn(reports[len(reports)-1], files-len(reports)))
	case rejected > 0:
		return fmt.Errorf("%s %w", plural(rejected, "row"), errRejected)
	}
	return err
}

func howToGoOn(r *load.Report, filesLeft int) string {
	text := r.File + ": stopped before its first row"
	if r.Done > 0 {
		text = fmt.Sprintf("%s: stopped after row %d; to go on, load it with --skip %d", r.File, r.Done, r.Done)
	}
	if r.Unsure > 0 {
		text += fmt.Sprintf("; the next %s got no answer and may be loaded too, which matters unless the table has a primary key", plural(r.Unsure, "row"))
	}
	if filesLeft > 0 {
		text += fmt.Sprintf("; %s after it not begun", plural(filesLeft, "file"))
	}
	return text
}
