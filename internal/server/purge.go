package server

import (
	"context"
	"fmt"
	"slices"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/refusal"
	"github.com/gamay-db/gamay/internal/service"
	"github.com/gamay-db/gamay/internal/table"
)

// Purge erases from the data folder what no query could see of the table at the call. table.Purge says what that is.
func (t *Table) Purge(ctx context.Context, forgetDeletes bool) (purged table.Purged, err error) {
	latest, err := t.clearOtherFolders(ctx)
	if err != nil {
		return purged, err
	}
	err = t.use(ctx, func(ctx context.Context, now *incarnation) (err error) {
		purged, err = now.feed.Purge(ctx, forgetDeletes)
		return err
	})
	if err != nil {
		return purged, fmt.Errorf("the purge of %s did not finish: %w", catalog.NameWithType(t.name), err)
	}
	if t.rebuild.Load() != latest {
		return purged, refusal.New(refusal.ErrConflict, "A rebuild of %s began meanwhile, and reads old rows from the topic again; purge once it has ended", catalog.NameWithType(t.name))
	}
	t.log.Info("purged table", "table", t.name, "rows", purged.Rows, "rejections", purged.Rejections,
		"markers", purged.Markers, "keyChanges", purged.InTransit, "forgetDeletes", forgetDeletes)
	return purged, nil
}

// clearOtherFolders sees to it that the table's rows are in its own folder alone, and returns its latest rebuild.
func (t *Table) clearOtherFolders(ctx context.Context) (*rebuild, error) {
	s := t.server
	if err := s.beginChangeWithin(ctx); err != nil {
		return nil, err
	}
	defer s.endChange()
	if err := context.Cause(t.life); err != nil {
		return nil, err
	}
	if t.runningRebuild() != nil {
		return nil, service.ErrPurgeWhileRebuilding(t.name)
	}
	s.removeDiscarded()
	folders, err := s.fs.List(s.folderPath(""))
	if err != nil {
		return nil, err
	}
	// A folder that is still listed may be gone from sight, but not yet from the disk.
	for _, folder := range slices.Concat(folders, s.catalog.State().Discarded) {
		if folder != t.folder && isFolderOf(folder, t.name) {
			return nil, refusal.New(refusal.ErrConflict, "The folder %s may hold old rows of %s, and is not the server's to remove or resists it; "+
				"remove it, and purge again", s.folderPath(folder), catalog.NameWithType(t.name))
		}
	}
	return t.rebuild.Load(), nil
}
