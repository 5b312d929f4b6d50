package window

import (
	"fmt"
	"strings"

	"github.com/gamay-db/gamay/internal/query/internal/aggregate"
	"github.com/gamay-db/gamay/internal/sql"
)

// String returns the call with its arguments as #place.
func (c Call) String() string {
	return c.Format(func(place int) string { return fmt.Sprint("#", place) })
}

// Format returns the call with its frame, and with the names that column gives its arguments.
func (c Call) Format(column func(place int) string) string {
	var args []string
	for _, place := range c.arguments() {
		args = append(args, column(place))
	}
	if c.Aggregate != nil {
		args = describeSpec(c.Aggregate.Spec, args)
	} else if f := Lookup(c.Name); f.Constant != "" {
		at := min(1, len(args))
		args = append(args[:at:at], append([]string{fmt.Sprint(c.N)}, args[at:]...)...)
	}
	if c.Default != nil {
		args = append(args, c.Default.String())
	}
	text := c.Name + "(" + strings.Join(args, ", ") + ")"
	if c.IgnoreNulls {
		text += " ignore nulls"
	}
	if c.Filtered {
		text += " filter " + column(c.Args[len(c.Args)-1])
	}
	if c.readsFrame() {
		text += " " + c.Frame.String()
	}
	return text
}

func describeSpec(spec aggregate.Spec, args []string) []string {
	if len(args) == 0 {
		return []string{"*"}
	}
	if spec.Distinct {
		args[0] = "distinct " + args[0]
	}
	for _, constant := range spec.Constants {
		args = append(args, constant.String())
	}
	return args
}

// String returns the frame much as SQL writes it.
func (f Frame) String() string {
	unit := [...]string{sql.Rows: "rows", sql.Range: "range", sql.Groups: "groups"}[f.Unit]
	exclusion := [...]string{
		sql.ExcludeCurrentRow: " exclude current row", sql.ExcludeGroup: " exclude group", sql.ExcludeTies: " exclude ties",
	}[f.Exclude]
	return fmt.Sprintf("%s %s to %s%s", unit, f.From, f.To, exclusion)
}

// String returns the bound much as SQL writes it.
func (b Bound) String() string {
	text := [...]string{
		sql.UnboundedPreceding: "unbounded preceding", sql.Preceding: "preceding", sql.CurrentRow: "current row",
		sql.Following: "following", sql.UnboundedFollowing: "unbounded following",
	}[b.Kind]
	if b.HasOffset() {
		text = b.Offset.String() + " " + text
	}
	return text
}
