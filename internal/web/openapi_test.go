package web

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/gorilla/mux"

	"github.com/gamay-db/gamay/internal/vfs"
)

// endpointsOf asks the router itself, and leaves out HEAD and the console's files.
func endpointsOf(router *mux.Router) (endpoints []endpoint) {
	_ = router.Walk(func(route *mux.Route, _ *mux.Router, _ []*mux.Route) error {
		path := must(route.GetPathTemplate())
		for _, method := range must(route.GetMethods()) {
			if method != http.MethodHead && path != "/" && path != consolePrefix {
				endpoints = append(endpoints, endpoint{method, path})
			}
		}
		return nil
	})
	return endpoints
}

// mismatches lists where a document and a router disagree, and the references that lead nowhere.
func mismatches(document object, endpoints []endpoint) (problems []string) {
	paths := document["paths"].(object)
	for _, e := range endpoints {
		item, _ := paths[e.path].(object)
		operation, _ := item[strings.ToLower(e.method)].(object)
		if responses, _ := operation["responses"].(object); operation["summary"] == nil || len(responses) < 2 {
			problems = append(problems, fmt.Sprintf("%s %s lacks a summary or an answer in internal/web/openapi", e.method, e.path))
		}
	}
	for path, item := range paths {
		for method, member := range item.(object) {
			if _, isOperation := member.(object); isOperation && !slices.Contains(endpoints, endpoint{strings.ToUpper(method), path}) {
				problems = append(problems, fmt.Sprintf("%s %s is described, but is no route", method, path))
			}
		}
	}
	var follow func(value any)
	follow = func(value any) {
		switch value := value.(type) {
		case []any:
			for _, element := range value {
				follow(element)
			}
		case object:
			if reference, found := value["$ref"].(string); found {
				target := document
				for _, step := range strings.Split(strings.TrimPrefix(reference, "#/"), "/") {
					target, _ = target[step].(object)
				}
				if target == nil {
					problems = append(problems, reference+" leads nowhere")
				}
			}
			for _, member := range value {
				follow(member)
			}
		}
	}
	follow(document)
	slices.Sort(problems)
	return problems
}

func parseObject(t *testing.T, text []byte) (parsed object) {
	if err := json.Unmarshal(text, &parsed); err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestOpenAPIMatchesTheRouter(t *testing.T) {
	s := start(t, vfs.NewMem(), Limits{})
	got := s.want("GET /openapi.json", "", 200, `{"openapi":"3.0.3",`)
	if t.Failed() {
		return
	}
	for _, problem := range mismatches(parseObject(t, []byte(got.body)), endpointsOf(s.api().router)) {
		t.Error(problem)
	}
}

func TestEachKindOfMismatchIsFound(t *testing.T) {
	files := fstest.MapFS{"openapi/a.yaml": {Data: []byte(`
paths:
  /kept/{id}: {get: {summary: s, responses: {200: {description: d}}}}
  /gone: {get: {summary: s, responses: {200: {description: d}}}}
components: {responses: {Error: {description: d}}}`)}}
	d := must(describe(files, []route{{"GET", "/kept/{id}", writer, nil}}))
	if role := d.Paths["/kept/{id}"]["get"].(object)["x-role"]; role != "write" {
		t.Errorf("got the role %v", role)
	}
	got := mismatches(parseObject(t, must(json.Marshal(d))), []endpoint{{"GET", "/kept/{id}"}, {"POST", "/new"}})
	if want := []string{
		"#/components/parameters/id leads nowhere",
		"POST /new lacks a summary or an answer in internal/web/openapi",
		"get /gone is described, but is no route",
	}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	files["openapi/b.yaml"] = files["openapi/a.yaml"]
	if _, err := describe(files, nil); err == nil || !strings.Contains(err.Error(), "openapi/b.yaml: another fragment has get") {
		t.Errorf("got %v", err)
	}
}
