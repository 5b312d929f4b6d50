package web

import (
	"net/http"

	"github.com/gamay-db/gamay/internal/service/explore"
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

func (a *api) explorer() explore.Explorer {
	return explore.Explorer{State: a.service.Catalog(), Options: a.service.IngestOptions()}
}
