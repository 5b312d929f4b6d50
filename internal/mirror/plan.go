package mirror

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/pg"
	"github.com/gamay-db/gamay/internal/service/propose"
	"github.com/gamay-db/gamay/internal/suggest"
	"github.com/gamay-db/gamay/internal/vector"
)

// A Source is a Kafka cluster, and how to reach it.
type Source = propose.Source

// A Document is a table's two configs, as gamay apply takes them.
type Document = propose.Document

// Options say which topics or tables to mirror, and how.
type Options struct {
	Source      Source // unless they are PostgreSQL's
	Globs       []string
	Exclude     []string // column patterns: see matchesColumn
	ColumnTypes []string // PATTERN=TYPE: see propose.ParseType
	TablePrefix string
	Sample      int // the records to read from each topic
}

// An Outcome is what became of a topic.
type Outcome uint8

// The outcomes.
const (
	Planned Outcome = iota
	Created
	Existing // its table was there already
	Skipped  // it holds no rows to mirror
	Failed   // it should have had a table
)

// A Match is a topic or a PostgreSQL table that a glob matches, and what is to be done about it.
type Match struct {
	Name     string
	Outcome  Outcome
	Reason   string // of Skipped and Failed
	Table    *Table // nil unless the topic holds rows
	Warnings []string
}

// A Table is the upsert table of one topic.
type Table struct {
	propose.Table
	Excluded []string // the sampled fields that were left out

	source   string   // the source table's own name
	fields   []string // all that were sampled
	postgres pg.Name  // zero for a topic's
	mirror   string
	retyped  bool // an option chose the type of one
}

func (m *Match) fail(format string, args ...any) {
	m.Outcome, m.Reason = Failed, fmt.Sprintf(format, args...)
}

func (m *Match) warn(format string, args ...any) {
	m.Warnings = append(m.Warnings, fmt.Sprintf(format, args...))
}

// name names the table after its source.
func (m *Match) name(prefix string) {
	wanted := prefix + m.Table.source
	if m.Table.Name = propose.TableName(wanted); m.Table.Name != wanted {
		m.warn("a table cannot be named %q, so it is %s", wanted, m.Table.Name)
	}
}

// samplers is how many topics are read at once.
const samplers = 8

// Plan returns the matching topics in the order of their names, and warnings about options that matched nothing.
func Plan(ctx context.Context, o Options) (topics []*Match, warnings []string, err error) {
	if err := o.check(); err != nil {
		return nil, nil, err
	}
	names, err := o.Source.Topics(ctx)
	if err != nil {
		return nil, nil, err
	}
	for _, name := range names {
		if slices.ContainsFunc(o.Globs, func(glob string) bool { return matches(glob, name) }) {
			topics = append(topics, &Match{Name: name})
		}
	}
	if len(topics) == 0 {
		return nil, nil, noTopic(o.Globs, names)
	}
	var tasks errgroup.Group
	tasks.SetLimit(samplers)
	for _, topic := range topics {
		tasks.Go(func() error {
			o.plan(ctx, topic)
			return ctx.Err()
		})
	}
	if err := tasks.Wait(); err != nil {
		return nil, nil, err
	}
	refuseSharedNames(topics)
	return topics, o.unmatched(topics), nil
}

func (o *Options) check() error {
	patterns := slices.Concat(o.Globs, o.Exclude)
	for _, setting := range o.ColumnTypes {
		pattern, choice, _ := strings.Cut(setting, "=")
		if t, _ := propose.ParseType(choice); t == vector.Null {
			return fmt.Errorf("--column-type: expected COLUMN=TYPE with a type such as decimal(2), date, timestamp(us) or BIG_DECIMAL, found %q", setting)
		}
		patterns = append(patterns, pattern)
	}
	for _, pattern := range patterns {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("%q is not a pattern: use * for any text, and \\ before a [ that stands for itself", pattern)
		}
	}
	return nil
}

func matches(glob, name string) bool {
	matched, _ := path.Match(glob, name) // check has seen the glob
	return matched
}

func noTopic(globs, names []string) error {
	text := "no topic matches " + strings.Join(globs, " or ")
	if hint := suggest.Hint(globs[0], names); hint != "" {
		return errors.New(text + "; " + hint)
	}
	const most = 8
	switch names = slices.DeleteFunc(names, func(name string) bool { return propose.InternalTopic(name) != "" }); {
	case len(names) == 0:
		return errors.New(text + ": Kafka has none yet, or lets this user see none")
	case len(names) > most:
		names = append(names[:most], fmt.Sprintf("and %d more", len(names)-most))
	}
	return errors.New(text + "; Kafka has " + strings.Join(names, ", "))
}

func (o *Options) plan(ctx context.Context, topic *Match) {
	if topic.Reason = propose.InternalTopic(topic.Name); topic.Reason != "" {
		topic.Outcome = Skipped
		return
	}
	records, settings, err := o.Source.Sample(ctx, topic.Name, o.Sample)
	if errors.Is(err, propose.ErrNoRegistry) {
		err = fmt.Errorf("%w; name it with --schema-registry", err)
	}
	if err != nil {
		topic.fail("%v", err)
		return
	}
	o.planFrom(topic, records, settings)
}

func (o *Options) planFrom(topic *Match, records []ingest.Record, settings map[string]string) {
	s := propose.SurveyOf(records)
	if topic.Reason = s.WhyNoUpserts(topic.Name); topic.Reason != "" {
		topic.Outcome = Skipped
		return
	}
	t := &Table{source: s.SourceTable(topic.Name), fields: s.Fields()}
	topic.Table = t
	topic.name(o.TablePrefix)
	choices := o.choices(topic)
	choices.Stream, t.Excluded, t.retyped = settings, choices.Excluded, len(choices.Types) > 0
	var err error
	if t.Table, err = s.Table(choices); err != nil {
		topic.fail("%v", err)
		return
	}
	topic.Warnings = append(topic.Warnings, t.Warnings...)
	warnOfLists(topic)
	suggestTypes(topic, s)
}

// refuseSharedNames ignores letter case, as queries do.
func refuseSharedNames(topics []*Match) {
	byName := map[string][]*Match{}
	for _, topic := range topics {
		if topic.Table != nil {
			name := strings.ToLower(topic.Table.Name)
			byName[name] = append(byName[name], topic)
		}
	}
	for _, rivals := range byName {
		for i, topic := range rivals {
			if len(rivals) > 1 {
				topic.fail("it and %s would share the table name %s; mirror them one at a time, each with its own --table-prefix",
					rivals[(i+1)%len(rivals)].Name, topic.Table.Name)
			}
		}
	}
}

// unmatched finds misspelled columns, which matter most when they were to be kept out.
func (o *Options) unmatched(topics []*Match) (warnings []string) {
	check := func(flag, pattern string) {
		var all []string
		for _, topic := range topics {
			if topic.Table == nil {
				continue
			}
			if slices.ContainsFunc(topic.Table.fields, func(field string) bool { return matchesColumn(pattern, topic, field) }) {
				return
			}
			all = append(all, topic.Table.fields...)
		}
		hint := suggest.Hint(pattern[strings.LastIndex(pattern, ".")+1:], all)
		warnings = append(warnings, strings.TrimSuffix(fmt.Sprintf("%s %s matches no column; %s", flag, pattern, hint), "; "))
	}
	for _, pattern := range o.Exclude {
		check("--exclude-columns", pattern)
	}
	for _, setting := range o.ColumnTypes {
		pattern, _, _ := strings.Cut(setting, "=")
		check("--column-type", pattern)
	}
	return warnings
}
