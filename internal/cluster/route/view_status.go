package route

import (
	"context"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/cluster/peer"
	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/materialized"
	"github.com/gamay-db/gamay/internal/service"
)

// ViewStatus has the figures of the server that a query would ask. It reports false unless the view is materialized.
func (r *Router) ViewStatus(ctx context.Context, name string) (status service.ViewStatus, found bool) {
	v := r.Registry.View()
	view := v.Views[name]
	if !view.IsMaterialized() {
		return status, false
	}
	status.Servers = ViewServers(v, view)
	if _, err := r.Materialized(name); err != nil {
		status.State, status.Problem = materialized.Failed, err.Error()
		return status, true
	}
	if len(status.Servers) == 0 {
		status.State, status.Problem, status.Inputs = materialized.Building, "it waits for the controller to bring its tables together on one server", view.Inputs
		return status, true
	}
	reply, err := r.askView(ctx, name, peer.Status)
	if status.Status = reply.View; err != nil {
		status.State, status.Problem, status.Inputs = materialized.Failed, err.Error(), view.Inputs
		if at := slices.IndexFunc(status.Servers, func(s service.ViewServer) bool { return s.State == materialized.Building }); at >= 0 {
			status.State, status.Problem = materialized.Building, status.Servers[at].Problem
		}
	}
	return status, true
}

// ViewServers returns how a materialized view stands on each server that holds all its tables, by name.
func ViewServers(v *registry.View, view state.View) (servers []service.ViewServer) {
	for _, member := range v.HomesOf(view) {
		report := v.ReportOn(view, member)
		s := service.ViewServer{Name: v.NameOf(member), State: materialized.Building, Problem: report.Problem}
		switch {
		case !v.IsPresent(member):
			s.State = service.ViewAbsent
		case report.Phase == state.Ready:
			s.State = materialized.Ready
		case report.Phase == state.Failed:
			s.State = materialized.Failed
		case report.Phase == "":
			s.Problem = "it waits for the replicas of its tables"
		}
		servers = append(servers, s)
	}
	slices.SortFunc(servers, func(a, b service.ViewServer) int { return strings.Compare(a.Name, b.Name) })
	return servers
}
