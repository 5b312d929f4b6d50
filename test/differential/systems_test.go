package differential

import (
	"bytes"
	"context"
	database "database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gamay-db/gamay/test/internal/gamay"
)

const queryTimeout = 20 * time.Second

// systems are Gamay and DuckDB, with the same tables and views.
type systems struct {
	server *gamay.Server
	duck   *database.DB
}

// startSystems gives DuckDB one thread, since queries run side by side, and Gamay's place for nulls in a sort.
func startSystems(ctx context.Context, dir string) (systems, error) {
	duck, err := database.Open("duckdb", "?threads=1&autoinstall_known_extensions=false&default_null_order=nulls_last_on_asc_first_on_desc")
	if err != nil {
		return systems{}, err
	}
	server, err := gamay.Start(ctx, gamay.Command{Args: []string{"serve", "--data-dir", filepath.Join(dir, "data")}})
	if err != nil {
		return systems{}, errors.Join(err, duck.Close())
	}
	return systems{server, duck}, nil
}

func (s systems) stop() error { return errors.Join(s.server.Stop(), s.duck.Close()) }

func jsonLines(rows []row) []byte {
	var lines bytes.Buffer
	for _, r := range rows {
		_ = json.NewEncoder(&lines).Encode(r) // text and lists of it always encode
	}
	return lines.Bytes()
}

func (s systems) loadGamay(ctx context.Context, t *table) error {
	specs := []string{`{"name": "` + deleteColumn + `", "dataType": "BOOLEAN"}`}
	for _, f := range fields {
		specs = append(specs, fmt.Sprintf(`{"name": %q, "dataType": %q, "notNull": %t, "singleValueField": %t}`,
			f.name, f.gamayType, t.nullShare[f.name] == 0, elementKinds[f.kind] == ""))
	}
	key, upsert := "", ""
	if t.primaryKey != nil {
		key = `, "primaryKeyColumns": ["` + strings.Join(t.primaryKey, `", "`) + `"]`
		upsert = `, "upsertConfig": {"mode": "FULL", "deleteRecordColumn": "` + deleteColumn + `"}`
	}
	schema := fmt.Sprintf(`{"schemaName": %q, "enableColumnBasedNullHandling": true, "dimensionFieldSpecs": [%s]%s}`, t.name, strings.Join(specs, ", "), key)
	if err := s.server.CreateTable(ctx, schema, fmt.Sprintf(`{"tableName": %q, "tableType": "REALTIME"%s}`, t.name, upsert)); err != nil {
		return err
	}
	for _, p := range t.pushes {
		rejected, err := s.server.Push(ctx, t.name, jsonLines(p.rows))
		if err == nil && rejected > 0 {
			err = fmt.Errorf("%s rejected %d rows", t.name, rejected)
		}
		if err == nil && p.seal {
			_, err = s.server.Post(ctx, "/tables/"+t.name+"/forceCommit", nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s systems) loadDuckDB(ctx context.Context, t *table, dir string) error {
	file := filepath.Join(dir, t.name+".jsonl")
	if err := os.WriteFile(file, jsonLines(t.rows), 0o600); err != nil {
		return err
	}
	var stored, read []string
	for _, f := range fields {
		value, textType := "CAST("+f.name+" AS "+f.duckType+")", "VARCHAR"
		if f.kind == binary {
			value = "from_hex(" + f.name + ")"
		}
		if elementKinds[f.kind] != "" {
			textType += "[]"
		}
		stored, read = append(stored, value+" AS "+f.name), append(read, f.name+": '"+textType+"'")
	}
	_, err := s.duck.ExecContext(ctx, fmt.Sprintf("CREATE TABLE %s AS SELECT %s FROM read_json('%s', format = 'newline_delimited', columns = {%s})",
		t.name, strings.Join(stored, ", "), file, strings.Join(read, ", ")))
	return err
}

// createView gives DuckDB the rows instead, which leaves it less to plan and less to get wrong.
func (s systems) createView(ctx context.Context, view namedQuery) error {
	_, gamayErr := s.server.Query(ctx, "CREATE VIEW "+view.name+" AS "+view.text(gamaySQL))
	_, duckErr := s.duck.ExecContext(ctx, "CREATE TABLE "+view.name+" AS "+view.text(duckSQL))
	return errors.Join(gamayErr, duckErr)
}

func (s systems) askGamay(ctx context.Context, text string) ([]record, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	answer, err := s.server.Query(ctx, text)
	if err != nil {
		return nil, err
	}
	records := make([]record, len(answer.Rows))
	for i, cells := range answer.Rows {
		for j, raw := range cells {
			if err := records[i].addFromGamay(answer.DataSchema.ColumnDataTypes[j], raw); err != nil {
				return nil, err
			}
		}
	}
	return records, nil
}

type queryer interface {
	QueryContext(ctx context.Context, text string, args ...any) (*database.Rows, error)
}

func askDuckDB(ctx context.Context, duck queryer, text string) ([]record, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	rows, err := duck.QueryContext(ctx, text)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	values, targets := make([]any, len(names)), make([]any, len(names))
	for i := range values {
		targets[i] = &values[i]
	}
	var records []record
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		var r record
		for _, value := range values {
			r.addFromDuckDB(value)
		}
		records = append(records, r)
	}
	return records, rows.Err()
}

// askPlainDuckDB asks with the optimizer off.
func (s systems) askPlainDuckDB(ctx context.Context, text string) ([]record, error) {
	conn, err := s.duck.Conn(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	if _, err := conn.ExecContext(ctx, "PRAGMA disable_optimizer"); err != nil {
		return nil, err
	}
	records, err := askDuckDB(ctx, conn, text)
	_, restoreErr := conn.ExecContext(ctx, "PRAGMA enable_optimizer")
	return records, errors.Join(err, restoreErr)
}
