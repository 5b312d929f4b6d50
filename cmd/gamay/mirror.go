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
		Use:   "mirror kafka://HOST:PORT[,HOST:PORT] --topics GLOB",
		Short: "Create a table for each Debezium topic",
		Long: `Read some messages of each matching topic, and create an upsert table that is named as its
source table, has its columns and its key, reads the topic from the beginning, and follows
new columns. Tables that exist are left alone, so it is safe to run again.`,
		Example: `  gamay mirror kafka://localhost:9092 --topics 'shop.public.*'
  gamay mirror kafka://localhost:9092 --topics 'shop.*' --exclude-columns 'customers.email,*_hash'
  gamay mirror kafka://localhost:9092 --topics 'shop.*' --dry-run > tables.json   # edit, then gamay apply
  GAMAY_KAFKA_PASSWORD=... gamay mirror kafka://broker:9093 --topics 'shop.*' --kafka-user app --kafka-tls`,
		Args: expectArgs(1, "one address such as kafka://localhost:9092"),

		ValidArgsFunction: cobra.NoFileCompletions,
	}
	var o mirror.Options
	sample := count{200, 100_000}
	flags := cmd.Flags()
	flags.StringSliceVar(&o.Topics, "topics", nil, "the topics to mirror: `globs`, separated by commas")
	flags.StringSliceVar(&o.Exclude, "exclude-columns", nil, "columns to leave out, now and later: `globs` of COLUMN or TABLE.COLUMN")
	columnTypes := flags.StringArray("column-type", nil, "a column's type or encoding, as `COLUMN=TYPE`: orders.price=decimal(2),total=BIG_DECIMAL")
	flags.StringVar(&o.TablePrefix, "table-prefix", "", "`text` to put before each table's name")
	flags.Var(&sample, "messages", "how many messages to read from each topic")
	dryRun := flags.Bool("dry-run", false, "create nothing, and print the schemas and table configs as JSON")
	kafka := addKafkaFlags(flags)
	completeFlag(cmd, "kafka-sasl", oneOf("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"))
	return asClient(cmd, func(ctx context.Context, s *session, args []string) (err error) {
		if o.Source, err = kafka.source(args[0]); err != nil {
			return err
		}
		if len(o.Topics) == 0 {
			return errors.New(`--topics is missing; give a pattern such as 'shop.public.*', or '*' for all`)
		}
		o.Sample, o.ColumnTypes = sample.value, listItem.FindAllString(strings.Join(*columnTypes, ","), -1)
		return runMirror(ctx, s, o, *dryRun)
	})
}

func runMirror(ctx context.Context, s *session, o mirror.Options, dryRun bool) error {
	topics, warnings, err := mirror.Plan(ctx, o)
	if err != nil {
		return err
	}
	if dryRun {
		err = printDocuments(s.out, topics)
	} else {
		err = mirror.Create(ctx, s.server, topics)
	}
	outcomes := map[mirror.Outcome]int{}
	for _, topic := range topics {
		outcomes[topic.Outcome]++
		reportTopic(s.log, topic, dryRun)
	}
	for _, warning := range warnings {
		s.log.line("warning: " + warning)
	}
	if outcomes[mirror.Created] > 0 && len(o.Source.Rewrite) > 0 {
		s.log.line("warning: the tables name the brokers as given, so the server may need the same --kafka-rewrite")
	}
	if outcomes[mirror.Created]+outcomes[mirror.Existing] > 0 {
		printTables(s, topics)
	}
	switch {
	case err != nil:
		return err
	case outcomes[mirror.Failed] > 0:
		return fmt.Errorf("%s could not be mirrored", plural(outcomes[mirror.Failed], "topic"))
	case outcomes[mirror.Skipped] == len(topics):
		return errors.New("no matching topic can be mirrored")
	}
	return nil
}

func reportTopic(log *printer, topic *mirror.Topic, dryRun bool) {
	switch {
	case topic.Outcome == mirror.Skipped:
		log.line(topic.Name + ": skipped: " + topic.Reason)
	case topic.Outcome == mirror.Failed:
		log.line(topic.Name + ": not mirrored: " + topic.Reason)
	case topic.Outcome != mirror.Planned || dryRun:
		for _, warning := range topic.Warnings {
			log.line(topic.Name + ": warning: " + warning)
		}
	}
}

func printDocuments(out *printer, topics []*mirror.Topic) error {
	documents := []mirror.Document{}
	for _, topic := range topics {
		if topic.Outcome == mirror.Planned {
			documents = append(documents, topic.Table.Document())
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

func printTables(s *session, topics []*mirror.Topic) {
	topics = slices.DeleteFunc(slices.Clone(topics), func(t *mirror.Topic) bool { return t.Outcome != mirror.Created && t.Outcome != mirror.Existing })
	rows := [][]string{{"TABLE", "TOPIC", "KEY", "COLUMNS", "STATE"}}
	for _, topic := range topics {
		t := topic.Table
		row := []string{t.Name, topic.Name, strings.Join(t.Key, ", "), strconv.Itoa(len(t.Columns)), "created"}
		if topic.Outcome == mirror.Existing {
			row = []string{t.Name, topic.Name, "", "", "exists, left alone"}
		} else if len(t.Excluded) > 0 {
			row[4] += ", without " + strings.Join(t.Excluded, ", ")
		}
		rows = append(rows, row)
	}
	s.out.table("", rows)
	name := topics[0].Table.Name
	if _, err := sql.Parse("SELECT * FROM "+name+" LIMIT 5", sql.Limits{}); err != nil {
		name = `\"` + name + `\"`
	}
	s.out.line("")
	s.out.line("Open the console at " + s.server.URL() + ", or try:")
	s.out.line("")
	s.out.line(fmt.Sprintf(`  curl %s/query/sql -d '{"sql": "SELECT * FROM %s LIMIT 5"}'`, s.server.URL(), name))
}
