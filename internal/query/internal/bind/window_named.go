package bind

import (
	"strings"

	"github.com/gamay-db/gamay/internal/sql"
)

// declare reads the WINDOW clause. A window can build on those before it.
func (w *windows) declare(named []sql.NamedWindow) error {
	for _, entry := range named {
		name := strings.ToLower(entry.Name.Text)
		if w.named[name] != nil {
			return sql.Errorf(sql.Invalid, entry.Name.Span, "the window %q is defined twice", entry.Name.Text)
		}
		resolved, err := w.resolve(entry.Window)
		if err != nil {
			return err
		}
		w.named[name] = resolved
	}
	return nil
}

// resolve returns a window with what it takes from its base.
func (w *windows) resolve(over *sql.Window) (*sql.Window, error) {
	name := over.Base.Text
	if name == "" {
		return over, nil
	}
	base := w.named[strings.ToLower(name)]
	switch {
	case base == nil:
		return nil, sql.Errorf(sql.Invalid, over.Base.Span, "there is no window %q", name)
	case len(over.PartitionBy) > 0:
		return nil, sql.Errorf(sql.Invalid, over.Span, "a window that builds on %q cannot have its own PARTITION BY", name)
	case len(over.OrderBy) > 0 && len(base.OrderBy) > 0:
		return nil, sql.Errorf(sql.Invalid, over.Span, "the window %q already has an ORDER BY", name)
	case base.Frame != nil && (over.Frame != nil || len(over.OrderBy) > 0):
		return nil, sql.Errorf(sql.Invalid, over.Span, "the window %q has a frame, so nothing can be added to it", name)
	}
	whole := *base
	if len(over.OrderBy) > 0 {
		whole.OrderBy = over.OrderBy
	}
	if over.Frame != nil {
		whole.Frame = over.Frame
	}
	return &whole, w.binder.countRepeated(textLength(base), over.Base.Span)
}

// textLength returns the bytes of SQL that are bound again at each use of a window.
func textLength(over *sql.Window) (length int) {
	add := func(at sql.Span) { length += at.To - at.From }
	for _, key := range over.PartitionBy {
		add(key.Span())
	}
	for _, item := range over.OrderBy {
		add(item.Expr.Span())
	}
	if over.Frame != nil {
		add(over.Frame.Span)
	}
	return length
}
