package web

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/sql/function"
	"github.com/gamay-db/gamay/internal/vfs"
)

func TestFunctionsAreListedWithTheirDeclarations(t *testing.T) {
	s := start(t, vfs.NewMem(), Limits{})
	s.want("GET /functions", "", 200, `{"name":"coalesce","kind":"scalar","aliases":["ifNull","nvl"],"signatures":["coalesce(x, ...)"],`+
		`"doc":"The first argument that is not NULL.","example":"coalesce(NULL, 2, 3)"}`)
	s.want("GET /functions", "", 200, `{"name":"sum","kind":"aggregate",`)
	body := s.want("GET /functions", "", 200, `{"name":"rank","kind":"window","aliases":[],"signatures":["rank() OVER (...)"]`).body

	var reply struct{ Functions []functionReply }
	if err := json.Unmarshal([]byte(body), &reply); err != nil {
		t.Fatal(err)
	}
	var scalars []string
	for _, f := range reply.Functions {
		if f.Doc == "" || f.Example == "" || len(f.Signatures) == 0 || !strings.HasPrefix(f.Signatures[0], f.Name+"(") {
			t.Errorf("%+v is not fully described", f)
		}
		if f.Kind == "scalar" {
			scalars = append(append(scalars, f.Name), f.Aliases...)
		}
	}
	for _, name := range expr.FunctionNames() {
		if function.Lookup(name) != nil && !slices.Contains(scalars, name) {
			t.Errorf("%s is not listed", name)
		}
	}
	if slices.Contains(scalars, sql.OpBetween) {
		t.Error("an operator is listed")
	}
}
