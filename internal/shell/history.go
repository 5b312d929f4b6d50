package shell

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/peterh/liner"

	"github.com/gamay-db/gamay/internal/sql"
)

// DefaultHistoryFile returns where the XDG specification puts a history, or "" for a user without a home.
func DefaultHistoryFile() string {
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		home, err := os.UserHomeDir()
		if err != nil {
			return ""
		}
		state = filepath.Join(home, ".local", "state")
	}
	return filepath.Join(state, "gamay", "history")
}

// A history has one entry a line. Each is appended at once, so that several shells can share the file.
type history struct {
	path      string // empty when nothing is kept
	add, warn func(string)
	last      string
}

// load also cuts the file down, once it has twice the entries that the editor holds.
func (h *history) load() {
	if h.path == "" {
		return
	}
	text, err := os.ReadFile(h.path)
	if errors.Is(err, fs.ErrNotExist) {
		err = os.MkdirAll(filepath.Dir(h.path), 0o700)
	}
	entries := slices.Collect(strings.Lines(string(text)))
	latest := entries[max(0, len(entries)-liner.HistoryLimit):]
	for _, entry := range latest {
		h.last = strings.TrimRight(entry, "\r\n")
		h.add(h.last)
	}
	if len(entries) > 2*liner.HistoryLimit {
		err = os.WriteFile(h.path, []byte(strings.Join(latest, "")), 0o600)
	}
	h.check(err)
}

func (h *history) remember(entry string) {
	isNew := entry != h.last
	h.last = entry
	if h.add(entry); h.path == "" || !isNew {
		return
	}
	file, err := os.OpenFile(h.path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err == nil {
		_, err = file.WriteString(entry + "\n")
		err = errors.Join(err, file.Close())
	}
	h.check(err)
}

func (h *history) check(err error) {
	if err != nil {
		h.path = ""
		h.warn("warning: the history will not be kept: " + Printable(err.Error()))
	}
}

// asOneLine returns a script as an entry of the history, which drops the comments at the ends of its lines. It gives
// "" if a quote holds a line break, since the entry would then mean something else.
func asOneLine(script string) string {
	var line strings.Builder
	end := 0
	for token := range sql.Tokens(script) {
		if gap := script[end:token.From]; !strings.Contains(gap, "\n") {
			line.WriteString(gap)
		} else {
			line.WriteByte(' ')
		}
		line.WriteString(script[token.From:token.To])
		end = token.To
	}
	if strings.Contains(line.String(), "\n") {
		return ""
	}
	return strings.TrimSpace(line.String())
}
