package mirror

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/client"
	"github.com/gamay-db/gamay/internal/service/propose"
)

// Create stores the Planned tables that the server lacks, and gives each topic its outcome. An error means that the
// server did not answer; the topics that were not reached stay Planned.
func Create(ctx context.Context, server *client.Client, found []*Match) error {
	tables, err := server.Tables(ctx)
	if err != nil {
		return err
	}
	for _, m := range found {
		if m.Table == nil {
			continue
		}
		if at := slices.IndexFunc(tables, func(name string) bool { return strings.EqualFold(name, m.Table.Name) }); at >= 0 {
			err = leaveAlone(ctx, server, m, tables[at])
		} else if m.Outcome == Planned {
			err = create(ctx, server, m)
		}
		if refusal, refused := errors.AsType[*client.Error](err); refused {
			m.fail("%v", refusal)
			err = nil
		} else if err != nil {
			return err
		}
	}
	return nil
}

// leaveAlone tells the topic's own table from one that only has its name.
func leaveAlone(ctx context.Context, server *client.Client, m *Match, name string) error {
	config, err := server.Get(ctx, client.Config{Kind: client.Table, Name: name})
	if err != nil {
		return err
	}
	if m.isReadBy(config) {
		m.Outcome, m.Reason, m.Warnings = Existing, "", nil
		if len(m.Table.Excluded) > 0 || m.Table.retyped {
			m.warn("--exclude-columns and --column-type do not change a table that exists")
		}
	} else {
		m.fail("the table %s exists and does not read this %s, so it is left alone; --table-prefix gives another name", name, m.kind())
	}
	return nil
}

func (m *Match) kind() string {
	if m.Table.postgres.Table == "" {
		return "topic"
	}
	return "table in mirror " + m.Table.mirror
}

func (m *Match) isReadBy(config json.RawMessage) bool {
	if m.Table.postgres.Table == "" {
		return bytes.Contains(config, []byte(`"`+propose.TopicKey+`":"`+m.Name+`"`))
	}
	var stored struct {
		Realtime struct {
			IngestionConfig struct{ PostgresConfig Postgres }
		}
	}
	err := json.Unmarshal(config, &stored)
	read := stored.Realtime.IngestionConfig.PostgresConfig
	return err == nil && read.Mirror == m.Table.mirror && read.Schema == m.Table.postgres.Schema && read.Table == m.Table.postgres.Table
}

func create(ctx context.Context, server *client.Client, m *Match) error {
	t := m.Table
	schema := client.Config{Kind: client.Schema, Name: t.Name, JSON: t.Schema.JSON()}
	_, err := server.Create(ctx, schema)
	isNew := err == nil
	if client.HasStatus(err, http.StatusConflict) {
		// Deleting a table leaves its schema. One that differs may be somebody's work.
		var stored json.RawMessage
		if stored, err = server.Get(ctx, schema); err == nil && !bytes.Equal(stored, schema.JSON) {
			m.fail("another schema named %s exists, without its table, and is left alone; remove it with curl -X DELETE %s/schemas/%[1]s",
				t.Name, server.URL())
			return nil
		}
	}
	if err != nil {
		return err
	}
	notes, err := server.Create(ctx, client.Config{Kind: client.Table, Name: t.Name, JSON: t.Config.JSON()})
	if err != nil {
		if isNew {
			_ = server.Delete(ctx, schema) // if it stays, the next run uses it
		}
		return err
	}
	m.Outcome, m.Warnings = Created, append(m.Warnings, notes.Lines()...)
	return nil
}
