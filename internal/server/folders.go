package server

import (
	"crypto/rand"
	"path/filepath"
	"strings"

	"github.com/gamay-db/gamay/internal/catalog"
)

const tablesDir = "tables"

func (s *Server) folderPath(folder string) string { return filepath.Join(s.dir, tablesDir, folder) }

// reserveFolder returns the name of a new folder for a table, which the catalog lists as discarded for now.
func (s *Server) reserveFolder(name string) (string, error) {
	folder := newFolderName(name)
	return folder, s.catalog.Update(func(state *catalog.State) { state.Discard(folder) })
}

const folderIDLength = 12

func newFolderName(table string) string {
	return table + "-" + strings.ToLower(rand.Text()[:folderIDLength])
}

// isFolderOf reports whether newFolderName could have given a table a folder.
func isFolderOf(folder, table string) bool {
	id, found := strings.CutPrefix(folder, table+"-")
	return found && len(id) == folderIDLength
}

// removeDiscarded removes the folders that the catalog lists for it. One that resists stays listed for the next time.
func (s *Server) removeDiscarded() {
	if s.catalog.Settle() != nil {
		return // a restart may find that one of them is a table's
	}
	for _, folder := range s.catalog.State().Discarded {
		if s.isRebuilding(folder) || s.restoring[folder] {
			continue
		}
		err := s.fs.RemoveAll(s.folderPath(folder))
		if err == nil {
			err = s.fs.SyncDir(s.folderPath(""))
		}
		if err == nil {
			err = s.catalog.Update(func(state *catalog.State) { state.Undiscard(folder) })
		}
		if err != nil {
			s.log.Warn("cannot remove the folder of a deleted table", "path", s.folderPath(folder), "error", err)
		}
	}
}
