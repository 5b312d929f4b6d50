package mirror

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/pg"
	"github.com/gamay-db/gamay/internal/service/propose"
	"github.com/gamay-db/gamay/internal/suggest"
)

// Postgres says which database to mirror. Its Schema and Table are not read.
type Postgres = propose.PostgresConfig

var (
	secretVariable = regexp.MustCompile(`^\$\{(GAMAY_SECRET_\w+)\}$`)
	notInMirrors   = regexp.MustCompile(`[^a-z0-9_]`)
)

const longestMirrorName = 32

// PlanPostgres is Plan for the tables of a database. Its error lists each prerequisite that is missing, with its remedy.
func PlanPostgres(ctx context.Context, source Postgres, o Options) (found []*Match, warnings []string, err error) {
	if err := o.check(); err != nil {
		return nil, nil, err
	}
	conn, err := connect(ctx, source)
	if err != nil {
		return nil, nil, err
	}
	defer conn.Close()
	server, err := conn.Server(ctx)
	if err != nil {
		return nil, nil, err
	}
	if err := server.Check(); err != nil {
		return nil, nil, fmt.Errorf("PostgreSQL is not ready to be mirrored: %w", err)
	}
	if source.Mirror == "" {
		source.Mirror = notInMirrors.ReplaceAllString(strings.ToLower(server.Database), "_")
		source.Mirror = source.Mirror[:min(len(source.Mirror), longestMirrorName)]
	}
	tables, err := matchingTables(ctx, conn, o.Globs)
	if err != nil {
		return nil, nil, err
	}
	canPublish := server.CheckPublish
	if source.Publication != "" {
		publication, err := conn.Publication(ctx, source.Publication)
		if publication == nil {
			return nil, nil, cmp.Or(err, fmt.Errorf("database %s has no publication %s", server.Database, source.Publication))
		}
		canPublish = publication.Check
	}
	for _, t := range tables {
		found = append(found, o.planTable(t, source, server.Role, canPublish))
	}
	refuseSharedNames(found)
	return found, append(o.unmatched(found), server.Warnings()...), nil
}

// connect reads a password that is a variable from this environment, as the server will from its own.
func connect(ctx context.Context, source Postgres) (*pg.Conn, error) {
	address := pg.Address{URL: source.URL, Password: source.Password}
	if parts := secretVariable.FindStringSubmatch(source.Password); parts != nil {
		var set bool
		if address.Password, set = os.LookupEnv(parts[1]); !set {
			return nil, fmt.Errorf("the variable %s must be set here too, for this command to read the database's catalog", parts[1])
		}
	}
	return address.Connect(ctx)
}

// matchingTables takes a glob without a dot for one in the schema public. A partition goes with its table.
func matchingTables(ctx context.Context, conn *pg.Conn, globs []string) (tables []*pg.Table, err error) {
	all, err := conn.Tables(ctx)
	if err != nil {
		return nil, err
	}
	var names []pg.Name
	for _, glob := range globs {
		matching := slices.DeleteFunc(slices.Clone(all), func(name pg.Name) bool {
			if !strings.Contains(glob, ".") {
				return name.Schema != "public" || !matches(glob, name.Table)
			}
			return !matches(glob, name.String())
		})
		if names = append(names, matching...); len(matching) == 0 {
			return nil, noTable(glob, all)
		}
	}
	described, err := conn.Describe(ctx, names...)
	for _, name := range all {
		if t := described[name]; t != nil {
			tables = append(tables, t)
		}
	}
	return tables, err
}

func noTable(glob string, all []pg.Name) error {
	var names []string
	for _, name := range all {
		names = append(names, name.String())
	}
	hint := suggest.Hint(glob, names)
	if hint == "" {
		hint = "a pattern is SCHEMA.TABLE, in PostgreSQL's own letter case, and matches no view or partition"
	}
	return fmt.Errorf("no table matches %s; %s", glob, hint)
}

func (o *Options) planTable(source *pg.Table, config Postgres, role string, canPublish func(*pg.Table) error) *Match {
	m := &Match{Name: source.String(), Table: &Table{source: source.Table, postgres: source.Name, mirror: config.Mirror}}
	m.name(o.TablePrefix)
	for _, c := range source.Columns {
		m.Table.fields = append(m.Table.fields, c.Field)
	}
	choices := o.choices(m)
	m.Table.Excluded, m.Table.retyped = choices.Excluded, len(choices.Types) > 0
	err := source.Check(role)
	if err == nil {
		err = canPublish(source)
	}
	if err == nil {
		m.Table.Table, err = propose.PostgresTable(source, config, choices)
	}
	if err != nil {
		m.fail("%v", err)
		return m
	}
	m.Warnings = append(m.Warnings, m.Table.Warnings...)
	warnOfLists(m)
	return m
}
