package server

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/gamay-db/gamay/internal/backup"
	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/refusal"
	"github.com/gamay-db/gamay/internal/table"
)

// A Backup is the catalog and one state of each table, held until it is written. Nothing waits for it but a purge.
type Backup struct {
	server *Server
	header backup.Header
	images map[string]*table.Image
}

// BeginBackup captures the chosen tables and their schemas, or with none chosen all that the server has. A schema's
// name chooses both halves of a hybrid table. The caller must Release the result.
func (s *Server) BeginBackup(ctx context.Context, chosen []string) (*Backup, error) {
	if err := s.beginChangeWithin(ctx); err != nil { // so that the configs are those of the rows
		return nil, err
	}
	defer s.endChange()
	state := s.catalog.State()
	tables, err := choose(chosen, state.Tables)
	if err != nil {
		return nil, err
	}
	b := &Backup{server: s, images: map[string]*table.Image{}, header: backup.Header{
		Taken: time.Now().UTC().Truncate(time.Second), Tables: map[string]backup.Table{},
	}}
	s.mirrors.Halt() // so that their tables are taken at one commit
	b.header.Schemas, b.header.Views = companions(chosen, tables, state.Schemas, state.Views)
	for _, name := range tables {
		if err := b.capture(ctx, s.hosted()[name], state); err != nil {
			b.Release()
			return nil, refusal.New(refusal.ErrUnavailable, "Cannot back up %s: %w; mend it, or choose the other tables", catalog.NameWithType(name), err)
		}
	}
	return b, nil
}

// choose returns the sorted tables that some names stand for, or all for no names.
func choose[V any](chosen []string, tables map[string]V) ([]string, error) {
	if len(chosen) == 0 {
		return catalog.Names(tables), nil
	}
	picked := map[string]bool{}
	for _, given := range chosen {
		meant := func(name string) bool {
			return given == catalog.SchemaName(name) || given == catalog.NameWithType(name)
		}
		found := slices.DeleteFunc(catalog.Names(tables), func(name string) bool { return !meant(name) })
		if len(found) == 0 {
			return nil, refusal.Missing("Table", given, tables)
		}
		for _, name := range found {
			picked[name] = true
		}
	}
	return catalog.Names(picked), nil
}

// companions returns the schemas and views that go with some tables. A view may read any table, so it goes only with all.
func companions(chosen, tables []string, schemas map[string]json.RawMessage, views map[string]catalog.View) (map[string]json.RawMessage, map[string]catalog.View) {
	if len(chosen) == 0 {
		return schemas, views
	}
	schemas = maps.Clone(schemas)
	maps.DeleteFunc(schemas, func(name string, _ json.RawMessage) bool {
		return !slices.ContainsFunc(tables, func(table string) bool { return catalog.SchemaName(table) == name })
	})
	return schemas, nil
}

func (b *Backup) capture(ctx context.Context, t *Table, state *catalog.State) error {
	var image *table.Image
	err := t.use(ctx, func(_ context.Context, now *incarnation) (err error) {
		if now.feed.IsTorn() {
			return errors.New("it is in the middle of a PostgreSQL transaction, and can be backed up once that has been read")
		}
		image, err = now.store.Image()
		return err
	})
	if err != nil {
		return err
	}
	b.images[t.name] = image
	config, err := define.StoredConfig(t.name, state)
	if err != nil {
		return err
	}
	entry := state.Tables[t.name]
	described := backup.Table{Config: entry.Config, HasSecrets: !bytes.Equal(config.JSON(), config.MaskedJSON()), Pause: entry.Pause, Rows: image.Rows}
	for _, c := range image.Cursors {
		if c.Partition >= 0 && c.Next >= 0 {
			described.Positions = append(described.Positions, backup.Position{Topic: c.Topic, Partition: c.Partition, Offset: c.Next})
		}
	}
	b.header.Tables[t.name] = described
	return nil
}

// Write streams the archive, and lets go of each table once it is through. release is the version of this program.
func (b *Backup) Write(to io.Writer, release string) error {
	began := time.Now()
	b.header.Release = release
	archive, err := backup.NewWriter(to, b.header)
	if err != nil {
		return err
	}
	for _, name := range catalog.Names(b.images) {
		image := b.images[name]
		err := image.Files(func(file table.ImageFile) error { return archive.Add(name, file) })
		if image.Release(); err != nil {
			err = fmt.Errorf("table %s: %w", name, err)
			archive.Abort(err)
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	b.server.log.Info("wrote a backup", "tables", len(b.images), "took", time.Since(began).Round(time.Millisecond))
	return nil
}

// Release lets go of the tables' files.
func (b *Backup) Release() {
	for _, image := range b.images {
		image.Release()
	}
}
