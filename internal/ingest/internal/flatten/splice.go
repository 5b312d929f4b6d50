package flatten

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/gamay-db/gamay/internal/jsonpath"
)

// An edit replaces a part of a text. The zero edit does nothing.
type edit struct {
	old []byte // a slice of the text with the rest of its capacity, which is what tells its place; may be empty
	new []byte
}

// extend continues an object or array with items that each follow a comma.
func extend(container, items []byte) edit {
	if len(items) == 0 || !jsonpath.IsObject(container) && !jsonpath.IsArray(container) {
		return edit{}
	}
	end := len(container) - 1
	if len(bytes.TrimSpace(container[1:end])) == 0 {
		items = items[1:]
	}
	return edit{container[end:end], items}
}

// splice returns a copy of text with edits that do not overlap, or text itself if none does anything.
func splice(text []byte, edits []edit) []byte {
	edits = slices.DeleteFunc(slices.Clone(edits), func(e edit) bool { return e.old == nil })
	if len(edits) == 0 {
		return text
	}
	slices.SortFunc(edits, func(a, b edit) int { return cmp.Compare(cap(b.old), cap(a.old)) })
	size := len(text)
	for _, e := range edits {
		size += len(e.new) - len(e.old)
	}
	out, done := make([]byte, 0, size), 0
	for _, e := range edits {
		start := cap(text) - cap(e.old)
		out, done = append(append(out, text[done:start]...), e.new...), start+len(e.old)
	}
	return append(out, text[done:]...)
}
