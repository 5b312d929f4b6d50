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
func Create(ctx context.Context, server *client.Client, topics []*Topic) error {
	tables, err := server.Tables(ctx)
	if err != nil {
		return err
	}
	for _, topic := range topics {
		if topic.Table == nil {
			continue
		}
		if at := slices.IndexFunc(tables, func(name string) bool { return strings.EqualFold(name, topic.Table.Name) }); at >= 0 {
			err = leaveAlone(ctx, server, topic, tables[at])
		} else if topic.Outcome == Planned {
			err = create(ctx, server, topic)
		}
		if refusal, refused := errors.AsType[*client.Error](err); refused {
			topic.fail("%v", refusal)
			err = nil
		} else if err != nil {
			return err
		}
	}
	return nil
}

// leaveAlone tells the topic's own table from one that only has its name.
func leaveAlone(ctx context.Context, server *client.Client, topic *Topic, name string) error {
	config, err := server.Get(ctx, client.Config{Kind: client.Table, Name: name})
	if err != nil {
		return err
	}
	if bytes.Contains(config, []byte(`"`+propose.TopicKey+`":"`+topic.Name+`"`)) {
		topic.Outcome, topic.Reason, topic.Warnings = Existing, "", nil
		if len(topic.Table.Excluded) > 0 || topic.Table.retyped {
			topic.warn("--exclude-columns and --column-type do not change a table that exists")
		}
	} else {
		topic.fail("the table %s exists and does not read this topic, so it is left alone; --table-prefix gives another name", name)
	}
	return nil
}

func create(ctx context.Context, server *client.Client, topic *Topic) error {
	t := topic.Table
	schema := client.Config{Kind: client.Schema, Name: t.Name, JSON: t.Schema.JSON()}
	_, err := server.Create(ctx, schema)
	isNew := err == nil
	if client.HasStatus(err, http.StatusConflict) {
		// Deleting a table leaves its schema. One that differs may be somebody's work.
		var stored json.RawMessage
		if stored, err = server.Get(ctx, schema); err == nil && !bytes.Equal(stored, schema.JSON) {
			topic.fail("another schema named %s exists, without its table, and is left alone; remove it with curl -X DELETE %s/schemas/%[1]s",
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
	topic.Outcome, topic.Warnings = Created, append(topic.Warnings, notes.Lines()...)
	return nil
}
