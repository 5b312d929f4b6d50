package main

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestVerifyKeepsTheStatus1ForADifference(t *testing.T) {
	s := newStack(t, nil)
	s.gamay("apply", writeFiles(t, "schema.json", ordersSchema, "table.json", s.ordersTable())).succeeds()
	rude, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer rude.Close()
	go func() {
		for conn, err := rude.Accept(); err == nil; conn, err = rude.Accept() {
			conn.Close()
		}
	}()
	for want, args := range map[string][]string{
		"--source URL":            {"orders"},
		`did you mean "orders"`:   {"order"},
		"the name of one table":   {},
		"--repair":                {"orders", "--repai"},
		"from 1 to 32":            {"orders", "--concurrency", "-1"},
		"go with --source":        {"orders", "--slot", "s"},
		"expected a URL":          {"orders", "--source", "mysql://u:secret@db"},
		"cannot reach PostgreSQL": {"orders", "--source", "postgres://u:secret@" + rude.Addr().String() + "/db"},
	} {
		r := s.gamay(append([]string{"verify"}, args...)...).fails(want)
		r.exits(statusUnchecked)
		r.without("secret")
	}
}

func TestVerifyTellsWhatItFound(t *testing.T) {
	t.Parallel()
	answering := func(last string, args ...string) result {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"sourceRows":0}`+"\n"+last) }))
		defer server.Close()
		return runCommand(t.Context(), t, "", append([]string{"verify", "t", "--server", server.URL}, args...)...)
	}
	report := func(members string) string {
		return `{"report":{"tableName":"t","source":"public.t","sourceRows":9,"comparedColumns":2` + members + `}}`
	}
	answering(report("")).succeeds("t against public.t, 9 rows in 2 columns: equal")
	answering(report(`,"notCompared":[{"column":"c","reason":"why"}]`)).succeeds("not compared: c: why", "equal, with 1 column not compared")
	answering(report(`,"extra":2,"repaired":2`), "--repair").succeeds("2 repaired")
	answering(report(`,"changed":2,"repaired":1,"unsettled":1,"keys":[{"key":"id=1","kind":"changed"}]`), "--repair").
		fails("id=1 (not equal after its repair)", "and 2 more", "differs from its source in 1 key").exits(statusFailed)
	answering(report(`,"unsettled":1`)).fails("no difference found; 1 unsettled").exits(statusUnchecked)
	answering(`{"error":"gone"}`).fails("gone").exits(statusUnchecked)
	answering("").fails("no report").exits(statusUnchecked)
}
