package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/gamay-db/gamay/internal/load"
	"github.com/gamay-db/gamay/internal/mirror"
	"github.com/gamay-db/gamay/internal/pg"
)

// problemPatience outlasts a snapshot that the server has had to start again.
const problemPatience = 10 * time.Second

type postgresOptions struct {
	mirror.Postgres
	tables []string
	noWait bool
}

// postgresFlags are those that only a postgres:// address takes.
var postgresFlags = []string{"tables", "postgres-password", "mirror-name", "publication", "no-wait"}

func addPostgresFlags(flags *pflag.FlagSet) *postgresOptions {
	o := new(postgresOptions)
	flags.StringSliceVar(&o.tables, "tables", nil, "the PostgreSQL tables to mirror: `globs` of SCHEMA.TABLE, separated by commas")
	flags.StringVar(&o.Password, "postgres-password", "", "the `password`, or a ${GAMAY_SECRET_NAME} for the server to read; better given as GAMAY_POSTGRES_PASSWORD")
	flags.StringVar(&o.Mirror, "mirror-name", "", "the `name` under which tables share a slot and their transactions (default: the database's)")
	flags.StringVar(&o.Publication, "publication", "", "an existing publication's `name`, for a role that does not own the tables")
	flags.BoolVar(&o.noWait, "no-wait", false, "do not wait for the snapshot")
	return o
}

func isPostgres(address string) bool {
	return strings.HasPrefix(address, "postgres://") || strings.HasPrefix(address, "postgresql://")
}

func (p *postgresOptions) run(ctx context.Context, s *session, url string, o mirror.Options, dryRun bool) error {
	address, err := pg.ParseAddress(url)
	if err != nil {
		return err
	}
	if o.Globs = p.tables; len(o.Globs) == 0 {
		return errors.New(`--tables is missing; give a pattern such as 'public.*'`)
	}
	p.URL, p.Password = address.URL, cmp.Or(p.Password, address.Password)
	found, warnings, err := mirror.PlanPostgres(ctx, p.Postgres, o)
	if err != nil {
		return err
	}
	err = createMirrored(ctx, s, found, warnings, "source table", dryRun)
	if p.noWait || ctx.Err() != nil {
		return err
	}
	for _, m := range found {
		if m.Outcome != mirror.Created && m.Outcome != mirror.Existing {
			continue
		}
		if problem := awaitSnapshot(ctx, s, m.Table.Name); problem != nil {
			return problem // the tables that were refused have been named
		}
	}
	return err
}

// awaitSnapshot only watches: the server goes on without it.
func awaitSnapshot(ctx context.Context, s *session, table string) error {
	err := followSnapshot(ctx, s, table)
	if errors.Is(err, context.Canceled) {
		return fmt.Errorf("%w, but the server goes on with the snapshot", errInterrupted)
	}
	return err
}

func followSnapshot(ctx context.Context, s *session, table string) error {
	bar := newProgressBar(s.log.to)
	defer bar.clear()
	for began, healthyAt, told := time.Now(), time.Now(), false; ; {
		status, err := s.server.SourceStatus(ctx, table)
		if err != nil {
			return err
		}
		if status.Ingestion.Problem == "" {
			healthyAt = time.Now()
		}
		switch {
		case status.Stopped:
			return fmt.Errorf("%s: %s", table, status.Ingestion.Problem)
		case status.Postgres != nil && status.Postgres.Snapshot == nil:
			bar.clear()
			s.log.line(table + ": " + plural(status.Rows, "row"))
			return nil
		case status.Paused:
			return fmt.Errorf("%s is paused, and takes its snapshot once it is resumed", table)
		case time.Since(healthyAt) > problemPatience:
			return fmt.Errorf("%s has no snapshot yet, and the server keeps trying: %s", table, status.Ingestion.Problem)
		case status.Postgres == nil:
		case status.Postgres.Snapshot.Rows > 0:
			bar.show(load.Progress{File: table, Rows: status.Postgres.Snapshot.Rows, Fraction: status.Postgres.Snapshot.Fraction})
		case !told && time.Since(began) > problemPatience && time.Since(healthyAt) < time.Second:
			s.log.line(table + ": waiting for an earlier snapshot, or for the transactions that are open in PostgreSQL")
			told = true
		}
		if err := pause(ctx, pollInterval); err != nil {
			return err
		}
	}
}
