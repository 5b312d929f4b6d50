package web

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/gamay-db/gamay/internal/service/explore"
	"github.com/gamay-db/gamay/internal/vector"
)

func (a *api) inspectionRoutes() []route {
	const get, post = http.MethodGet, http.MethodPost
	return []route{
		{get, "/tableStatus", reader, a.statusOfAll},
		{get, "/tables/{table}/segments", reader, a.describeSegments},
		{get, "/tables/{table}/versions", reader, a.versions},

		{get, "/kafka/clusters", admin, a.listClusters},
		{post, "/kafka/topics", admin, a.listTopics},
		{post, "/kafka/messages", admin, a.sampleMessages},
		{post, "/tables/infer", admin, a.infer},
	}
}

// countParameter reads a query parameter that is a whole number from 1 to most.
func countParameter(r *http.Request, name string, fallback, most int) (int, error) {
	asked := cmp.Or(r.URL.Query().Get(name), strconv.Itoa(fallback))
	n, err := strconv.Atoi(asked)
	if err != nil || n < 1 || n > most {
		return 0, refuse(http.StatusBadRequest, "%s: expected a whole number from 1 to %d, found %s", name, most, vector.Excerpt(asked))
	}
	return n, nil
}

func (a *api) explorer() explore.Explorer {
	return explore.Explorer{State: a.service.Catalog(), Options: a.service.IngestOptions()}
}
