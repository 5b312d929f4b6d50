package web

import (
	"net/http"

	"github.com/gamay-db/gamay/internal/query"
)

func (a *api) functionRoutes() []route {
	return []route{{http.MethodGet, "/functions", reader, listFunctions}}
}

type functionReply struct {
	Name       string   `json:"name"`
	Kind       string   `json:"kind"`
	Aliases    []string `json:"aliases"`
	Signatures []string `json:"signatures"`
	Doc        string   `json:"doc"`
	Example    string   `json:"example"`
}

func listFunctions(w http.ResponseWriter, _ *http.Request) error {
	var functions []functionReply
	for _, f := range query.Functions() {
		if f.Aliases == nil {
			f.Aliases = []string{}
		}
		functions = append(functions, functionReply(f))
	}
	return answer(w, map[string][]functionReply{"functions": functions})
}
