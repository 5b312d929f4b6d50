package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	sizes "github.com/docker/go-units"
	"github.com/spf13/cobra"

	"github.com/gamay-db/gamay/internal/backup"
)

// A tableList holds names, separated by commas or given in several flags. No names stand for all tables, so an empty
// one, as from a variable that is not set, is refused.
type tableList []string

func (l *tableList) Type() string   { return "table" }
func (l *tableList) String() string { return strings.Join(*l, ",") }

func (l *tableList) Set(text string) error {
	for name := range strings.SplitSeq(text, ",") {
		if name = strings.TrimSpace(name); name == "" {
			return errors.New("expected the name of a table")
		}
		*l = append(*l, name)
	}
	return nil
}

func addTablesFlag(cmd *cobra.Command) *tableList {
	tables := new(tableList)
	cmd.Flags().Var(tables, "table", "only this table and its schema, and no views; may be repeated")
	return tables
}

// describeArchive lists what a whole archive holds. bytes are those of each table's files.
func describeArchive(to *printer, header *backup.Header, bytes map[string]int64) {
	to.line(fmt.Sprintf("taken at %s by gamay %s", header.Taken.Format(time.RFC3339), header.Release))
	rows, secretive := [][]string{{"TABLE", "ROWS", "SIZE", "RESUMES AT"}}, []string{}
	for _, name := range slices.Sorted(maps.Keys(header.Tables)) {
		t := header.Tables[name]
		rows = append(rows, []string{name, strconv.FormatInt(t.Rows, 10), sizes.BytesSize(float64(bytes[name])), describePositions(t)})
		if t.HasSecrets {
			secretive = append(secretive, name)
		}
	}
	if len(rows) > 1 {
		to.table("  ", rows)
	}
	listNames(to, "schemas: ", slices.Sorted(maps.Keys(header.Schemas)))
	listNames(to, "views: ", slices.Sorted(maps.Keys(header.Views)))
	listNames(to, "keep it private, since it holds the secrets in the configs of: ", secretive)
}

func describePositions(t backup.Table) string {
	text := "no stream"
	if len(t.Positions) > 0 {
		text = t.Positions[0].Topic
	}
	for _, p := range t.Positions {
		text += fmt.Sprintf(" %d:%d", p.Partition, p.Offset)
	}
	if text = clip(text, 100); t.Pause != nil {
		text += " (paused)"
	}
	return text
}

func listNames(to *printer, title string, names []string) {
	if len(names) > 0 {
		to.line(title + strings.Join(names, ", "))
	}
}
