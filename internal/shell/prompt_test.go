package shell

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/client"
)

var listings = map[string]string{
	"SHOW TABLES": `["orders"],["owners"]`, `DESCRIBE "orders"`: `["amount"],["unit price"],["a\u001b"]`, `DESCRIBE "owners"`: `["age"]`,
}

// converse returns a prompt whose server lists some names, and answers anything else with the request.
func converse(t *testing.T, onRequest func(*http.Request)) (p *prompt, screen *strings.Builder) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ SQL, QueryOptions string }
		must(t, json.NewDecoder(r.Body).Decode(&request))
		onRequest(r)
		rows := listings[request.SQL]
		if rows == "" {
			rows = fmt.Sprintf("[%q]", request.SQL+"|"+request.QueryOptions)
		}
		fmt.Fprintf(w, `{"resultTable":{"dataSchema":{"columnNames":["c"],"columnDataTypes":["STRING"]},"rows":[%s]},"exceptions":[]}`, rows)
	}))
	t.Cleanup(server.Close)
	c, err := client.New(server.URL)
	must(t, err)
	screen = new(strings.Builder)
	p = New(c, Table, screen, screen).newPrompt()
	p.remember = func(string) {}
	return p, screen
}

func TestConversation(t *testing.T) {
	p, screen := converse(t, func(*http.Request) {})
	var entries []string
	p.remember = func(entry string) { entries = append(entries, entry) }
	for _, line := range []string{"", "-- a note", "SET a = 1;", "SELECT 1 -- ;", `\format jsonl`, ", 2;", "SELECT ';", `\q';`, `\d`} {
		must(t, p.take(t.Context(), line))
	}
	for _, want := range []string{`{"c":"SELECT 1 -- ;\n, 2|a=1"}`, `{"c":"SELECT ';\n\\q'|a=1"}`, "owners\"}\n(2 rows, "} {
		if !strings.Contains(screen.String(), want) {
			t.Errorf("%s is not in:\n%s", want, screen)
		}
	}
	if want := []string{"SET a = 1;", `\format jsonl`, "SELECT 1 , 2;", `\d`}; !slices.Equal(entries, want) {
		t.Errorf("the history is %q", entries)
	}
	if err := p.take(t.Context(), "exit;"); !errors.Is(err, errQuit) {
		t.Errorf("exit gives %v", err)
	}
}

func TestCancellingLeavesTheServerAndKeepsTheShell(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	p, screen := converse(t, func(r *http.Request) {
		if ctx.Err() == nil {
			cancel()
			<-r.Context().Done()
		}
	})
	p.complain(p.take(ctx, "SELECT 1;"))
	must(t, p.take(t.Context(), "SELECT 2;"))
	if got := screen.String(); !strings.Contains(got, "cancelled") || strings.Contains(got, "SELECT 1") || !strings.Contains(got, "SELECT 2") {
		t.Errorf("got %s", got)
	}
}

func TestCompletion(t *testing.T) {
	p, _ := converse(t, func(*http.Request) {})
	for line, want := range map[string]string{
		"sel¦": "select", "SEL¦": "SELECT", "select * from O¦": "orders owners", "SELECT A¦ FROM orders": "ANALYZE amount", "SELECT am¦": "amount",
		"SELECT w.¦ FROM orders o, owners AS w": "age", `SELECT "un¦ FROM orders`: `unit price"`, "SELECT 'am¦": "",
		`\f¦`: `\format`, `\format j¦`: "json jsonl", `\d or¦`: "orders",
	} {
		head, tail, _ := strings.Cut(line, "¦")
		before, names, after := p.names.complete(head+tail, len([]rune(head)))
		if got := strings.Join(names, " "); got != want || after != tail || !strings.HasPrefix(head, before) {
			t.Errorf("%s: got %q between %q and %q, want %q", line, got, before, after, want)
		}
	}
}

func TestHistoryIsPrivateAndBounded(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "history")
	open := func() (h *history, entries []string) {
		h = &history{path: path, add: func(entry string) { entries = append(entries, entry) }, warn: func(text string) { t.Error(text) }}
		h.load()
		return h, entries
	}
	h, _ := open()
	for i := range 4400 {
		h.remember(fmt.Sprint(i / 2))
	}
	_, entries := open()
	info, err := os.Stat(path)
	must(t, err)
	if len(entries) != 1000 || entries[0] != "1200" || info.Size() != 5000 || info.Mode().Perm() != 0o600 {
		t.Errorf("%d entries from %s, in %d bytes with the mode %s", len(entries), entries[0], info.Size(), info.Mode())
	}
}
