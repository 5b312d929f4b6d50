package define

import (
	"regexp"
	"unicode/utf8"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

var (
	// A view's name becomes part of URL paths, as a table's does.
	viewName   = regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN_-]*$`) // a bound on the length would take 8 MB to compile
	typeSuffix = regexp.MustCompile(`(?i)_(realtime|offline)$`)
)

// CheckViewName refuses a name that no view can have.
func CheckViewName(name string) error {
	if !viewName.MatchString(name) || utf8.RuneCountInString(name) > 200 || typeSuffix.MatchString(name) {
		return &sql.Error{
			Code: sql.Invalid, Msg: vector.Excerpt(name) + " is not a valid name for a view",
			Hint: "use up to 200 letters, digits, '_' and inner '-', and do not end in _REALTIME or _OFFLINE",
		}
	}
	return nil
}

// TableLike returns the raw name of a table that queries could not tell from a view.
func TableLike(view string, state *catalog.State) (string, bool) {
	for table := range state.Tables {
		if raw := catalog.SchemaName(table); collide(raw, view) {
			return raw, true
		}
	}
	return "", false
}

// CheckView refuses a name for a view. Its refusals are SQL's errors, since a statement asked.
func CheckView(state *catalog.State, name string) error {
	if err := CheckViewName(name); err != nil {
		return err
	}
	if table, found := TableLike(name, state); found {
		return sql.Errorf(sql.Invalid, sql.Span{}, "a table named %s exists", table)
	}
	return nil
}
