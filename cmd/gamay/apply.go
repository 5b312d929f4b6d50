package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gamay-db/gamay/internal/client"
)

type applyOptions struct {
	dryRun, force  bool
	messages, rows count
}

func newApplyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "apply FILE_OR_FOLDER...",
		Short: "Create or update schemas and tables from JSON files",
		Long: `Create or update the schemas and table configs in the given files, schemas first. A folder
stands for its .json files, and - for standard input.

With --dry-run nothing is stored. Each table config is tried on the first messages of its
topic, and the rows and the rejections that it would give are shown.`,
		Example: `  gamay apply orders-schema.json orders-table.json
  gamay apply --dry-run --messages 1000 tables/`,
		Args: expectArgs(math.MaxInt, "a file or a folder"),

		ValidArgsFunction: filesEndingIn("json"),
	}
	o := &applyOptions{messages: count{100, 10_000}, rows: rowCount(10)}
	flags := cmd.Flags()
	flags.BoolVar(&o.dryRun, "dry-run", false, "store nothing, and show what the configs make of real messages")
	flags.Var(&o.messages, "messages", "how many messages a dry run reads from each topic")
	flags.Var(&o.rows, "rows", "how many rows, and how many rejections, a dry run shows")
	flags.BoolVar(&o.force, "force", false, "let a schema drop columns")
	return asClient(cmd, func(ctx context.Context, s *session, paths []string) error {
		if !o.dryRun {
			if err := refuseFlags(cmd, "goes with --dry-run; nothing was stored", "messages", "rows"); err != nil {
				return err
			}
		}
		stdin := cmd.InOrStdin()
		if slices.Contains(paths, "-") {
			stdin = abandonable(ctx, stdin)
		}
		configs, skipped, err := client.ReadConfigs(paths, stdin)
		if err != nil {
			return err
		}
		for _, file := range skipped {
			s.log.line(file + ": skipped, since it is neither a schema nor a table config")
		}
		for _, config := range configs {
			if o.dryRun {
				err = o.try(ctx, s, config, configs)
			} else {
				err = o.store(ctx, s, config)
			}
			if _, refused := errors.AsType[*client.Error](err); refused {
				return fmt.Errorf("%s: %w", config.File, err)
			} else if err != nil {
				return err
			}
		}
		if o.dryRun {
			s.out.line("Nothing was stored.")
		}
		return nil
	})
}

func (o *applyOptions) store(ctx context.Context, s *session, config client.Config) error {
	notes, created, err := s.server.Put(ctx, config, o.force)
	if err != nil {
		return err
	}
	if created {
		s.out.line(config.String() + " created")
	} else {
		s.out.line(config.String() + " updated")
	}
	showNotes(s.log, config, notes)
	return nil
}

// try goes by the schema among all the configs, else by the stored one.
func (o *applyOptions) try(ctx context.Context, s *session, config client.Config, all []client.Config) (err error) {
	var schema client.Config
	var notes client.Notes
	at := slices.IndexFunc(all, func(c client.Config) bool { return c.Kind == client.Schema && c.Name == config.SchemaName() })
	if config.Kind == client.Table && at >= 0 {
		schema = all[at]
		notes, err = s.server.ValidateWith(ctx, schema, config)
	} else {
		notes, err = s.server.Validate(ctx, config)
	}
	if err != nil {
		return err
	}
	s.out.line(config.String() + " is valid")
	showNotes(s.log, config, notes)
	if config.Kind == client.Schema || !config.HasStream() {
		return nil
	}
	preview, err := s.server.Preview(ctx, schema.JSON, config.JSON, o.messages.value)
	if err == nil {
		showPreview(s.out, preview, o.rows.value)
	}
	return err
}

func showNotes(log *printer, config client.Config, notes client.Notes) {
	for _, note := range notes.Lines() {
		log.line(config.File + ": warning: " + note)
	}
}

// The most characters that are shown of a value, and of a rejected message.
const cellWidth, messageWidth = 40, 200

func showPreview(out *printer, p client.Preview, most int) {
	out.line(fmt.Sprintf("  %s would give %s and %s",
		plural(p.Messages, "message"), plural(len(p.Rows), "row"), plural(p.Rejected.Total, "rejection")))
	if len(p.Rows) > 0 {
		rows := make([][]string, 2)
		for _, column := range p.Columns {
			rows[0], rows[1] = append(rows[0], column.Name), append(rows[1], column.Type)
		}
		for _, cells := range p.Rows[:min(most, len(p.Rows))] {
			var row []string
			for _, cell := range cells {
				row = append(row, clip(cellText(cell), cellWidth))
			}
			rows = append(rows, row)
		}
		out.line("")
		out.table("  ", rows)
		showRest(out, len(p.Rows)-most)
	}
	if rejections := p.Rejected.Messages; len(rejections) > 0 {
		slices.SortFunc(rejections, func(a, b client.Rejection) int {
			return cmp.Or(cmp.Compare(a.Partition, b.Partition), cmp.Compare(a.Offset, b.Offset))
		})
		rejections = rejections[:min(most, len(rejections))]
		for _, r := range rejections {
			out.line(fmt.Sprintf("  rejected at partition %d, offset %d: %s", r.Partition, r.Offset, r.Reason))
			out.line("    " + clip(r.Value, messageWidth))
		}
		showRest(out, p.Rejected.Total-len(rejections))
	}
}

func showRest(out *printer, hidden int) {
	if hidden > 0 {
		out.line(fmt.Sprintf("  and %d more", hidden))
	}
	out.line("")
}

func cellText(cell json.RawMessage) (text string) {
	if string(cell) == "null" {
		return "NULL"
	}
	if json.Unmarshal(cell, &text) != nil {
		return string(cell) // a number keeps every digit
	}
	return text
}
