package bind

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/sql"
)

// bindView binds a view's query, which sees nothing of the statement that uses it.
func (b *binder) bindView(view *View, use sql.Span) (*namedRows, error) {
	name := view.Name.Text
	if bound := b.views[name]; bound != nil {
		return bound, nil
	}
	if at := slices.Index(b.inViews, name); at >= 0 {
		return nil, sql.Errorf(sql.Invalid, use, "view %q reads itself: %s, %s", name, strings.Join(b.inViews[at:], ", "), name)
	}
	if len(b.inViews) == mostViewDepth {
		return nil, sql.Errorf(sql.ResourceLimit, use, "views are nested more than the limit of %d deep", mostViewDepth)
	}
	b.inViews = append(b.inViews, name)
	defer func() { b.inViews = b.inViews[:len(b.inViews)-1] }()

	// A failure while the query runs can be placed only in the statement's own text.
	entry := sql.CTE{Name: view.Name, Columns: view.Columns, Query: view.Query}
	bound, err := b.bindNamed(placedAt(entry, use), environment{})
	if err != nil {
		return nil, b.explainViewError(err, view, entry, use)
	}
	b.views[name] = bound
	return bound, nil
}

// explainViewError names the view, and the place in its text, for an error that points at its use.
func (b *binder) explainViewError(err error, view *View, entry sql.CTE, use sql.Span) error {
	failure, ok := errors.AsType[*sql.Error](err)
	if !ok || failure.Code == sql.Timeout || failure.Code == sql.Cancelled {
		return err
	}
	explained := *failure
	// Only the innermost view is bound again to find the place, or the work would double with each level.
	if !strings.HasPrefix(failure.Msg, inView) && failure.Code != sql.ResourceLimit {
		_, again := b.bindNamed(entry, environment{})
		if located, ok := errors.AsType[*sql.Error](sql.Locate(again, view.Text)); ok && located.Line > 0 && located.Msg == failure.Msg {
			explained.Msg = fmt.Sprintf("line %d:%d: %s", located.Line, located.Column, located.Msg)
		}
	}
	explained.Span, explained.Msg = use, fmt.Sprintf("%s%q: %s", inView, view.Name.Text, explained.Msg)
	return &explained
}

const inView = "in view "
