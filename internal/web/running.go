package web

import (
	"net/http"
	"strconv"

	"github.com/gorilla/mux"

	"github.com/gamay-db/gamay/internal/broker"
	"github.com/gamay-db/gamay/internal/vector"
)

// mayManage reports whether the caller may see a query and cancel it. Its text can say what its sender knows.
func mayManage(w http.ResponseWriter, q broker.RunningQuery) bool {
	caller := callerOf(w)
	return caller.Role == admin || caller.Name == q.User
}

// listQueries is the one route whose answer depends on the address: Pinot's controller groups the queries by broker.
func (a *api) listQueries(w http.ResponseWriter, r *http.Request) error {
	texts := map[int64]string{}
	for _, q := range a.broker.Running() {
		if mayManage(w, q) {
			texts[q.ID] = q.SQL
		}
	}
	if a.cameToBroker(r) {
		return answer(w, texts)
	}
	return answer(w, map[string]map[int64]string{a.brokerFor(r).InstanceName: texts})
}

func (a *api) cancelQuery(w http.ResponseWriter, r *http.Request) error {
	byClient, err := boolParameter(r, "client", false)
	if err != nil {
		return err
	}
	if byClient {
		return a.cancelClientQuery(w, r)
	}
	given := mux.Vars(r)["query"]
	id, err := strconv.ParseInt(given, 10, 64)
	if err != nil {
		return refuse(http.StatusBadRequest, "A query's id is a number, not %s; for a clientQueryId, add client=true", vector.Excerpt(given))
	}
	return a.cancel(w, r, func(q broker.RunningQuery) bool { return q.ID == id })
}

func (a *api) cancelClientQuery(w http.ResponseWriter, r *http.Request) error {
	id := mux.Vars(r)["query"]
	return a.cancel(w, r, func(q broker.RunningQuery) bool { return q.ClientID == id })
}

func (a *api) cancel(w http.ResponseWriter, r *http.Request, matches func(broker.RunningQuery) bool) error {
	if err := a.checkBroker(r); err != nil {
		return err
	}
	id := mux.Vars(r)["query"]
	if !a.broker.Cancel(func(q broker.RunningQuery) bool { return matches(q) && mayManage(w, q) }) {
		return refuse(http.StatusNotFound, "No query %s is running", vector.Excerpt(id))
	}
	return answerText(w, "Cancelled query: "+id)
}
