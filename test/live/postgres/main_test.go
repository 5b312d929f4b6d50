package postgres

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gamay-db/gamay/test/internal/gamay"
	"github.com/gamay-db/gamay/test/internal/stack"
)

var (
	shared *stack.Postgres
	ctx    = context.Background()
)

func TestMain(m *testing.M) {
	var err error
	if shared, err = stack.StartPostgres(ctx); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	defer shared.Close()
	m.Run()
}

// A rig is a database, and a Gamay that can crash and come back.
type rig struct {
	*testing.T
	db    *sql.DB
	url   string
	dir   string
	log   strings.Builder
	gamay atomic.Pointer[gamay.Server]
}

func newRig(t *testing.T, statements ...string) *rig {
	t.Parallel()
	return rigOn(t, shared, statements...)
}

func rigOn(t *testing.T, postgres *stack.Postgres, statements ...string) *rig {
	name := strings.ToLower(t.Name())
	r := &rig{T: t, url: "postgres://shop@" + postgres.Address + "/" + name}
	_, err := postgres.ExecContext(ctx, "CREATE DATABASE "+name)
	r.check(err)
	r.db, err = sql.Open("pgx", r.url+"?default_query_exec_mode=simple_protocol")
	r.check(err)
	t.Cleanup(func() { r.db.Close() })
	r.exec(statements...)
	r.serve()
	return r
}

// beside returns another Gamay for the same database.
func (r *rig) beside() *rig {
	other := &rig{T: r.T, db: r.db, url: r.url}
	other.serve()
	return other
}

func (r *rig) serve() {
	r.dir = r.TempDir()
	r.start()
	r.Cleanup(func() {
		if r.kill(); r.Failed() {
			r.Logf("Gamay printed:\n%s", r.log.String())
		}
	})
}

func (r *rig) server() *gamay.Server { return r.gamay.Load() }
func (r *rig) kill()                 { r.log.WriteString(r.server().Kill()) }

func (r *rig) start() {
	r.Helper()
	server, err := gamay.Start(ctx, gamay.Command{Args: []string{"serve", "--data-dir", r.dir, "--query-timeout", "2m"}})
	r.check(err)
	r.gamay.Store(server)
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) succeeds(_ []byte, err error) {
	r.Helper()
	r.check(err)
}

func (r *rig) exec(statements ...string) {
	r.Helper()
	for _, statement := range statements {
		if _, err := r.db.ExecContext(ctx, statement); err != nil {
			r.Fatalf("%.300s: %v", statement, err)
		}
	}
}

// ask returns PostgreSQL's answer of one value.
func (r *rig) ask(query string) (value string) {
	r.Helper()
	r.check(r.db.QueryRowContext(ctx, query).Scan(&value))
	return value
}

func (r *rig) await(condition func() error) {
	r.Helper()
	r.check(stack.Await(ctx, func(context.Context) error { return condition() }))
}

func (r *rig) awaitAnswer(query, want string) {
	r.Helper()
	r.await(func() error {
		if got := r.ask(query); got != want {
			return fmt.Errorf("%s gives %s; want %s", query, got, want)
		}
		return nil
	})
}

func (r *rig) run(args ...string) string {
	r.Helper()
	output, err := r.server().Run(ctx, args...)
	r.check(err)
	return output
}

func (r *rig) mirror(tables string, args ...string) string {
	r.Helper()
	return r.run(append([]string{"mirror", r.url, "--tables", tables}, args...)...)
}

func (r *rig) rows(query string) (string, error) {
	answer, err := r.server().Query(ctx, query)
	text, errText := json.Marshal(answer.Rows)
	return string(text), errors.Join(err, errText)
}

// gives asks once, since a wait for the source must be enough.
func (r *rig) gives(query, want string) {
	r.Helper()
	if got, err := r.rows("SET waitForSource = true; " + query); err != nil || got != want {
		r.Fatalf("%s gives %.2000s, %v; want %s", query, got, err, want)
	}
}

func (r *rig) refuses(query string, words ...string) {
	r.Helper()
	_, err := r.rows(query)
	r.says(fmt.Sprint(err), words...)
}

func (r *rig) says(text string, words ...string) {
	r.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			r.Fatalf("%q is missing from: %s", word, text)
		}
	}
}

type status struct {
	IngestionStatus struct{ ErrorMessage string }
	Rows, Rejected  int64
	Stopped         bool
	Warnings        []string
	Postgres        struct {
		Slot             string
		RetainedWALBytes int64
		Snapshot         *struct{ Rows int64 }
	}
}

func (r *rig) status(table string) (s status) {
	r.Helper()
	body, err := r.server().Get(ctx, "/tables/"+table+"/status")
	r.check(err)
	r.check(json.Unmarshal(body, &s))
	return s
}

// stopped fails unless a wait for the table, and its status, name a gap.
func (r *rig) stopped(table, cause string) {
	r.Helper()
	r.refuses("SET waitForSource = true; SELECT count(*) FROM "+table, "table "+table+" has stopped at a gap", cause)
	if s := r.status(table); !s.Stopped || !strings.Contains(s.IngestionStatus.ErrorMessage, cause) {
		r.Fatalf("the status is %+v", s)
	}
}

const slots = "FROM pg_replication_slots WHERE database = current_database()"
