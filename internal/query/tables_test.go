package query

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/gamay-db/gamay/internal/query/internal/exec"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/upsert"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/vector/vectortest"
	"github.com/gamay-db/gamay/internal/vfs"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const testSchema = `{"schemaName":"t","enableColumnBasedNullHandling":true,"primaryKeyColumns":["id"],"dimensionFieldSpecs":[
	{"name":"id","dataType":"LONG"},{"name":"small","dataType":"INT"},{"name":"wide","dataType":"LONG"},{"name":"price","dataType":"DOUBLE"},
	{"name":"ratio","dataType":"FLOAT"},{"name":"exact","dataType":"BIG_DECIMAL"},{"name":"kind","dataType":"STRING"},
	{"name":"note","dataType":"STRING"},{"name":"flag","dataType":"BOOLEAN"}]}`

// A change is a row of testSchema by column name. It is a delete if it has only an id.
type change map[string]string

func randomChange(r *rand.Rand, keys int) change {
	id := r.IntN(keys)
	c := change{"id": fmt.Sprint(id)}
	if r.IntN(8) == 0 {
		return c
	}
	c["small"], c["kind"] = fmt.Sprint(r.IntN(12)-2), vectortest.Pick(r, "new", "paid", "7", "12", "")
	for name, text := range map[string]string{
		"wide": fmt.Sprint(id*1000 + r.IntN(5000)), "price": fmt.Sprint(float64(r.IntN(400)) / 4), "ratio": fmt.Sprint(float64(r.IntN(9)) / 2),
		"exact": fmt.Sprintf("%de-2", r.IntN(900)-100), "note": fmt.Sprint("note ", r.IntN(keys)), "flag": fmt.Sprint(r.IntN(2)),
	} {
		if (id+len(text)+len(name))%7 != 0 {
			c[name] = text
		}
	}
	return c
}

// load returns a snapshot of a table that took the changes, in batches, and sealed at the given number of rows.
func load(t testing.TB, changes []change, sealRows int) *table.Snapshot {
	return loadAs(t, "t", `,"upsertConfig":{"mode":"FULL"}`, changes, sealRows)
}

// loadAs is load for a table of any name, whose config ends with the given text.
func loadAs(t testing.TB, name, config string, changes []change, sealRows int) *table.Snapshot {
	stored := openTable(t, name, config, sealRows)
	if err := apply(t.Context(), stored, changes); err != nil {
		t.Fatal(err)
	}
	snapshot, err := stored.Pin()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(snapshot.Release)
	return snapshot
}

type testTable struct {
	*table.Table
	def *schema.Definition
}

func openTable(t testing.TB, name, config string, sealRows int) testTable {
	def, err := schema.Define(strings.Replace(testSchema, `"t"`, `"`+name+`"`, 1), `{"tableName":"`+name+`","tableType":"REALTIME"`+config+`}`)
	if err != nil {
		t.Fatal(err)
	}
	def.Flush.Rows = sealRows
	stored, err := table.Open(vfs.NewMem(), "t", def, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = stored.Close() })
	return testTable{stored, def}
}

func apply(ctx context.Context, stored testTable, changes []change) error {
	def := stored.def
	for some := range slices.Chunk(changes, 700) {
		batch := &table.Batch{Definition: def}
		for _, column := range def.Columns {
			v := vector.New(column.Type)
			for _, c := range some {
				if text, ok := c[column.Name]; !ok {
					v.AppendNull()
				} else if err := v.AppendParsed(text); err != nil {
					return err
				}
			}
			batch.Columns = append(batch.Columns, v)
		}
		for _, c := range some {
			batch.Versions = append(batch.Versions, upsert.Version{Event: true, Delete: len(c) == 1})
		}
		ticket, err := stored.Apply(ctx, batch)
		if err = errors.Join(err, stored.AwaitVisible(ctx, ticket)); err != nil {
			return err
		}
	}
	return nil
}

func parse(t testing.TB, text string) *sql.Query {
	statement, err := sql.Parse(text, sql.Limits{})
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return statement.Command.(*sql.Query)
}

func rowsOf(batch *vector.Batch, columns int) []string {
	rows := make([]string, batch.Rows)
	for _, column := range batch.Columns[:columns] {
		for i, text := range vectortest.Texts(column) {
			rows[i] += text + " "
		}
	}
	return rows
}

// A cluster is a catalog of the tables that some servers hold parts of.
type cluster struct {
	servers    []map[string]*table.Snapshot
	statistics map[string]*Statistics
}

func clusterOf(snapshots ...*table.Snapshot) (c cluster) {
	for _, snapshot := range snapshots {
		c.servers = append(c.servers, map[string]*table.Snapshot{snapshot.Definition.Name: snapshot})
	}
	return c
}

func (c cluster) Find(_ context.Context, ref *sql.TableRef) (Relation, error) {
	return Relation{Realtime: c.servers[0][ref.Name].Definition}, nil
}

func (c cluster) Statistics(_ context.Context, table string) *Statistics { return c.statistics[table] }

func (c cluster) scatter(ctx context.Context, f *Fragment) (parts []*Part, err error) {
	for _, snapshots := range c.servers {
		part, err := f.Run(ctx, snapshots)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	return parts, nil
}

// answer runs a query with one server for each snapshot.
func answer(ctx context.Context, e *Engine, s *sql.Query, snapshots ...*table.Snapshot) (rows []string, err error) {
	return clusterOf(snapshots...).answer(ctx, e, s)
}

// answer runs a query the way a broker does.
func (c cluster) answer(ctx context.Context, e *Engine, s *sql.Query) (rows []string, err error) {
	p, err := e.Plan(ctx, s, c, Options{})
	if err != nil {
		return nil, err
	}
	return c.run(ctx, p)
}

func (c cluster) run(ctx context.Context, p *Plan) (rows []string, err error) {
	return rowsFrom(p.Run(ctx, c.scatter))
}

func rowsFrom(result *Result, err error) (rows []string, _ error) {
	if err != nil {
		return nil, err
	}
	defer result.Release()
	for _, batch := range result.Batches {
		rows = append(rows, rowsOf(batch, len(result.Names))...)
	}
	return rows, nil
}

// plainAnswer runs the plan as the binder made it, on the first server: no rewrite and no broker.
func (c cluster) plainAnswer(ctx context.Context, e *Engine, s *sql.Query) (rows []string, err error) {
	p, err := e.bind(ctx, s, c, Options{})
	if err != nil {
		return nil, err
	}
	run := exec.Run{Account: e.pool.Open(), Snapshots: c.servers[0]}
	defer run.Account.Close()
	pieces, err := run.Collect(ctx, p.root)
	for _, piece := range pieces {
		rows = append(rows, rowsOf(piece.Batch, len(p.names))...)
	}
	return rows, err
}

func manyRows(t *testing.T) *table.Snapshot {
	changes := make([]change, 9000)
	for id := range changes {
		changes[id] = change{"id": fmt.Sprint(id), "note": fmt.Sprint("a note of some length, number ", id)}
	}
	return load(t, changes, 1000)
}
