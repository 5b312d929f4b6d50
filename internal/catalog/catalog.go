package catalog

import (
	"encoding/json"
	"maps"
	"slices"
	"time"
)

// A State is the whole catalog at one moment.
type State struct {
	Schemas map[string]json.RawMessage `json:"schemas"`
	Tables  map[string]Table           `json:"tables"`
	Views   map[string]View            `json:"views,omitempty"`
	// Discarded lists the folders to remove: those of deleted tables, and of tables whose creation, rebuild or restore has not finished.
	Discarded []string `json:"discarded,omitempty"`
	// SlotOwner ends the names of this data folder's PostgreSQL slots. It is random, and no backup has it.
	SlotOwner string `json:"slotOwner,omitempty"`
}

// A Table is a table's config and the name of its folder. No two tables ever get the same folder.
type Table struct {
	Folder string          `json:"folder"`
	Config json.RawMessage `json:"config"`
	Pause  *Pause          `json:"pause,omitempty"` // nil while the table consumes
}

// A View is the CREATE statement that made it, as it was sent.
type View struct {
	Statement string `json:"statement"`
}

// SetView adds or replaces a view.
func (s *State) SetView(name string, view View) {
	if s.Views == nil {
		s.Views = map[string]View{}
	}
	s.Views[name] = view
}

// A Pause records that an operator has stopped a table's stream. It never changes.
type Pause struct {
	Since   time.Time `json:"since"`
	Comment string    `json:"comment,omitempty"`
}

// Discard adds a folder to Discarded.
func (s *State) Discard(folder string) { s.Discarded = append(s.Discarded, folder) }

// Undiscard takes a folder off Discarded, because it is now in use or gone.
func (s *State) Undiscard(folder string) {
	s.Discarded = slices.DeleteFunc(s.Discarded, func(listed string) bool { return listed == folder })
}

// Clone returns a copy that the caller may change.
func (s *State) Clone() *State {
	next := &State{Schemas: map[string]json.RawMessage{}, Tables: map[string]Table{}, Views: maps.Clone(s.Views), Discarded: slices.Clone(s.Discarded)}
	next.SlotOwner = s.SlotOwner
	maps.Copy(next.Schemas, s.Schemas)
	maps.Copy(next.Tables, s.Tables)
	return next
}
