package server

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/backup"
	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/refusal"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/vector"
)

// A restorePlan is what a restore is to add to the catalog. All of its names are valid, so they are safe in paths.
type restorePlan struct {
	schemas map[string]*schema.Schema
	entries map[string]catalog.Table // of the tables, with new folders
	views   map[string]catalog.View
}

func planRestore(header *backup.Header, chosen []string) (restorePlan, error) {
	p := restorePlan{schemas: map[string]*schema.Schema{}, entries: map[string]catalog.Table{}}
	tables, err := choose(chosen, header.Tables)
	if err != nil {
		return p, refusal.New(refusal.ErrNotFound, "In the backup: %w", err)
	}
	var schemas map[string]json.RawMessage
	schemas, p.views = companions(chosen, tables, header.Schemas, header.Views)
	for name, text := range schemas {
		if p.schemas[name], err = schema.ParseSchema(text); err == nil && p.schemas[name].Name() != name {
			err = errors.New("it has another name")
		}
		if err != nil {
			return p, refusal.New(refusal.ErrInvalid, "Cannot read the backup's schema %s: %w", vector.Excerpt(name), err)
		}
	}
	for _, name := range tables {
		stored := header.Tables[name]
		config, err := schema.ParseTable(stored.Config)
		if err == nil && (config.Name() != name || p.schemas[config.SchemaName()] == nil) {
			err = errors.New("it has another name, or no schema")
		}
		if err != nil {
			return p, refusal.New(refusal.ErrInvalid, "Cannot read the backup's config of table %s: %w", vector.Excerpt(name), err)
		}
		p.entries[name] = catalog.Table{Folder: newFolderName(name), Config: stored.Config, Pause: stored.Pause}
	}
	for name := range p.views {
		if err := define.CheckViewName(name); err != nil {
			return p, refusal.New(refusal.ErrInvalid, "the backup is damaged: %w", err)
		}
	}
	return p, nil
}

// addTo adds the plan to a state, unless that would replace or hide something in it.
func (p *restorePlan) addTo(state *catalog.State) error {
	existing := slices.DeleteFunc(catalog.Names(p.entries), func(name string) bool { return state.Tables[name].Folder == "" })
	if len(existing) > 0 {
		return refusal.New(refusal.ErrConflict, "A restore never replaces a table, and these exist: %s. Delete them first, or choose other tables",
			strings.Join(existing, ", "))
	}
	for _, name := range catalog.Names(p.schemas) {
		if err := addSchema(state, p.schemas[name]); err != nil {
			return err
		}
	}
	for _, name := range catalog.Names(p.entries) {
		if err := define.CheckNameIsFree(state, catalog.SchemaName(name)); err != nil {
			return err
		}
		state.Tables[name] = p.entries[name]
		state.Undiscard(p.entries[name].Folder)
	}
	for _, name := range catalog.Names(p.views) {
		if err := addView(state, name, p.views[name]); err != nil {
			return err
		}
	}
	return nil
}

// addSchema keeps a stored schema that has all of the archive's columns. Deleting a table leaves its schema behind,
// and columns may have been added to it since the backup.
func addSchema(state *catalog.State, archived *schema.Schema) error {
	name := archived.Name()
	if _, exists := state.Schemas[name]; !exists {
		state.Schemas[name] = archived.JSON()
		return nil
	}
	stored, err := define.StoredSchema(name, state)
	if err == nil {
		err = stored.CheckUpdate(archived, false)
	}
	if err != nil {
		return refusal.New(refusal.ErrConflict, "A restore never replaces a schema, and %s exists but does not fit the backup's rows; delete it first. "+
			"As an update of the backup's it would be refused: %w", name, err)
	}
	return nil
}

func addView(state *catalog.State, name string, view catalog.View) error {
	for other, stored := range state.Views {
		if strings.EqualFold(other, name) && (other != name || stored != view) {
			return refusal.New(refusal.ErrConflict, "A restore never replaces a view, and another one named %s exists. Drop it first, or choose tables", other)
		}
	}
	if table, found := define.TableLike(name, state); found {
		return refusal.New(refusal.ErrConflict, "The backup's view %s has the name of table %s. Choose tables, which leaves the views out", name, table)
	}
	state.SetView(name, view)
	return nil
}
