package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/route"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/materialized"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/service"
)

// Views returns the statement that made each view, by name.
func (m *Member) Views() map[string]string { return m.Catalog().Statements() }

// PutView stores a view whose query a broker has checked.
func (m *Member) PutView(name, statement string) error {
	return m.Control.PutView(context.Background(), name, statement)
}

// DropView removes the view of exactly this name, if there is one.
func (m *Member) DropView(name string) error { return m.Control.DropView(context.Background(), name) }

// Materialized describes the rows of the materialized view of exactly this name. It returns nil for any other name.
func (m *Member) Materialized(name string) (*schema.Definition, error) {
	return m.router.Materialized(name)
}

// ViewStatus reports false unless there is a materialized view of exactly this name.
func (m *Member) ViewStatus(ctx context.Context, name string) (service.ViewStatus, bool) {
	return m.router.ViewStatus(ctx, name)
}

// MaterializedViews returns the views that run on this member, or nil if it is no server.
func (m *Member) MaterializedViews() *materialized.Set {
	if m.host == nil {
		return nil
	}
	return m.host.Views()
}

// viewWarnings names the materialized views that do not answer where they should. An absent server has been named.
func viewWarnings(v *registry.View) (warnings []string) {
	for _, name := range catalog.Names(v.Views) {
		view := v.Views[name]
		servers := route.ViewServers(v, view)
		if lacking := slices.IndexFunc(view.Inputs, func(table string) bool { return v.GenerationOf(table) == nil }); lacking >= 0 {
			warnings = append(warnings, fmt.Sprintf("the materialized view %q lacks its table %q", name, view.Inputs[lacking]))
		} else if view.IsMaterialized() && len(servers) == 0 {
			warnings = append(warnings, fmt.Sprintf("the materialized view %q is on no server, because none holds all of %s yet", name, strings.Join(view.Inputs, ", ")))
		}
		for _, s := range servers {
			switch s.State {
			case materialized.Building:
				warnings = append(warnings, fmt.Sprintf("the materialized view %q is being built on %s", name, s.Name))
			case materialized.Failed:
				warnings = append(warnings, fmt.Sprintf("the materialized view %q has failed on %s: %s", name, s.Name, s.Problem))
			}
		}
	}
	return warnings
}

// keepsOnlyBuilt reports whether the member has the only built copy of a view, and another server is building one.
func (m *Member) keepsOnlyBuilt(v *registry.View) bool {
	for _, view := range v.Views {
		phases := map[state.Phase]int{}
		for _, member := range v.HomesOf(view) {
			phases[v.ReportOn(view, member).Phase]++
		}
		if v.ReportOn(view, m.id).Phase == state.Ready && phases[state.Ready] == 1 && phases[state.CatchingUp] > 0 {
			return true
		}
	}
	return false
}
