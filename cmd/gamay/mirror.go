package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gamay-db/gamay/internal/mirror"
	"github.com/gamay-db/gamay/internal/shell"
	"github.com/gamay-db/gamay/internal/sql"
)

// listItem finds the items of a list whose commas may also stand in brackets, as in decimal(10,2).
var listItem = regexp.MustCompile(`(\([^)]*\)|[^,])+`)

func newMirrorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mirror {kafka://HOST:PORT[,HOST:PORT] --topics GLOB | postgres://USER@HOST/DATABASE --tables GLOB}",
		Short: "Create a table for each Debezium topic or PostgreSQL table",
		Long: `Read some messages of each matching topic, and create an upsert table that is named after its
source table, has its columns and its key, reads the topic from the beginning, and follows
new columns. Tables that exist are left alone, so it is safe to run again.

With a PostgreSQL URL, check the database's settings, create a table for each matching one,
and wait while the server takes their snapshot. It then follows them through one slot.`,
		Example: `  gamay mirror kafka://localhost:9092 --topics 'shop.public.*'
  gamay mirror kafka://localhost:9092 --topics 'shop.*' --exclude-columns 'customers.email,*_hash'
  gamay mirror kafka://localhost:9092 --topics 'shop.*' --dry-run > tables.json   # edit, then gamay apply
  GAMAY_KAFKA_PASSWORD=... gamay mirror kafka://broker:9093 --topics 'shop.*' --kafka-user app --kafka-tls
  GAMAY_POSTGRES_PASSWORD=... gamay mirror postgres://app@localhost/shop --tables 'public.*'`,
		Args: expectArgs(1, "one address such as kafka://localhost:9092 or postgres://app@localhost/shop"),

		ValidArgsFunction: cobra.NoFileCompletions,
	}
	var o mirror.Options
	sample := count{200, 100_000}
	flags := cmd.Flags()
	flags.StringSliceVar(&o.Globs, "topics", nil, "the topics to mirror: `globs`, separated by commas")
	flags.StringSliceVar(&o.Exclude, "exclude-columns", nil, "columns to leave out, now and later: `globs` of COLUMN or TABLE.COLUMN")
	columnTypes := flags.StringArray("column-type", nil, "a column's type or encoding, as `COLUMN=TYPE`: orders.price=decimal(2),total=BIG_DECIMAL")
	flags.StringVar(&o.TablePrefix, "table-prefix", "", "`text` to put before each table's name")
	flags.Var(&sample, "messages", "how many messages to read from each topic")
	dryRun := flags.Bool("dry-run", false, "create nothing, and print the schemas and table configs as JSON")
	kafka, postgres := addKafkaFlags(flags), addPostgresFlags(flags)
	completeFlag(cmd, "kafka-sasl", oneOf("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"))
	return asClient(cmd, func(ctx context.Context, s *session, args []string) (err error) {
		o.Sample, o.ColumnTypes = sample.value, listItem.FindAllString(strings.Join(*columnTypes, ","), -1)
		if isPostgres(args[0]) {
			if err := refuseFlags(cmd, "is for a kafka:// address; with postgres://, choose the tables with --tables", kafkaFlags...); err != nil {
				return err
			}
			return postgres.run(ctx, s, args[0], o, *dryRun)
		}
		if o.Source, err = kafka.source(args[0]); err != nil {
			return err
		}
		if err := refuseFlags(cmd, "is for a postgres:// address; with kafka://, choose the topics with --topics", postgresFlags...); err != nil {
			return err
		}
		if len(o.Globs) == 0 {
			return errors.New(`--topics is missing; give a pattern such as 'shop.public.*', or '*' for all`)
		}
		return runMirror(ctx, s, o, *dryRun)
	})
}

func runMirror(ctx context.Context, s *session, o mirror.Options, dryRun bool) error {
	topics, warnings, err := mirror.Plan(ctx, o)
	if err != nil {
		return err
	}
	err = createMirrored(ctx, s, topics, warnings, "topic", dryRun)
	if len(o.Source.Rewrite) > 0 && slices.ContainsFunc(topics, func(m *mirror.Match) bool { return m.Outcome == mirror.Created }) {
		s.log.line("warning: the tables name the brokers as given, so the server may need the same --kafka-rewrite")
	}
	return err
}

// createMirrored carries a plan out and reports on it. kind is what the sources are: topics or source tables.
func createMirrored(ctx context.Context, s *session, found []*mirror.Match, warnings []string, kind string, dryRun bool) (err error) {
	if dryRun {
		err = printDocuments(s.out, found)
	} else {
		err = mirror.Create(ctx, s.server, found)
	}
	outcomes := map[mirror.Outcome]int{}
	for _, m := range found {
		outcomes[m.Outcome]++
		reportMatch(s.log, m, dryRun)
	}
	for _, warning := range warnings {
		s.log.line("warning: " + warning)
	}
	if outcomes[mirror.Created]+outcomes[mirror.Existing] > 0 {
		printTables(s, found, kind)
	}
	switch {
	case err != nil:
		return err
	case outcomes[mirror.Failed] > 0:
		return fmt.Errorf("%s could not be mirrored", plural(outcomes[mirror.Failed], kind))
	case outcomes[mirror.Skipped] == len(found):
		return errors.New("no matching topic can be mirrored")
	}
	return nil
}

func reportMatch(log *printer, m *mirror.Match, dryRun bool) {
	switch {
	case m.Outcome == mirror.Skipped:
		log.line(m.Name + ": skipped: " + m.Reason)
	case m.Outcome == mirror.Failed:
		log.line(m.Name + ": not mirrored: " + m.Reason)
	case m.Outcome != mirror.Planned || dryRun:
		for _, warning := range m.Warnings {
			log.line(m.Name + ": warning: " + warning)
		}
	}
}

func printDocuments(out *printer, found []*mirror.Match) error {
	documents := []mirror.Document{}
	for _, m := range found {
		if m.Outcome == mirror.Planned {
			documents = append(documents, m.Table.Document())
		}
	}
	text, err := json.MarshalIndent(documents, "", "  ")
	if err != nil {
		return err
	}
	for line := range strings.Lines(string(text)) {
		out.line(shell.PrintableJSON(strings.TrimSuffix(line, "\n")))
	}
	return nil
}

func printTables(s *session, found []*mirror.Match, kind string) {
	found = slices.DeleteFunc(slices.Clone(found), func(t *mirror.Match) bool { return t.Outcome != mirror.Created && t.Outcome != mirror.Existing })
	rows := [][]string{{"TABLE", strings.ToUpper(kind), "KEY", "COLUMNS", "STATE"}}
	for _, m := range found {
		t := m.Table
		row := []string{t.Name, m.Name, strings.Join(t.Key, ", "), strconv.Itoa(len(t.Columns)), "created"}
		if m.Outcome == mirror.Existing {
			row = []string{t.Name, m.Name, "", "", "exists, left alone"}
		} else if len(t.Excluded) > 0 {
			row[4] += ", without " + strings.Join(t.Excluded, ", ")
		}
		rows = append(rows, row)
	}
	s.out.table("", rows)
	name := found[0].Table.Name
	if _, err := sql.Parse("SELECT * FROM "+name+" LIMIT 5", sql.Limits{}); err != nil {
		name = `\"` + name + `\"`
	}
	s.out.line("")
	s.out.line("Open the console at " + s.server.URL() + ", or try:")
	s.out.line("")
	s.out.line(fmt.Sprintf(`  curl %s/query/sql -d '{"sql": "SELECT * FROM %s LIMIT 5"}'`, s.server.URL(), name))
}
