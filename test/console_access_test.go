package test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/gamay-db/gamay/test/internal/gamay"
)

func TestConsoleSaysWhatTheCredentialsDoNotAllow(t *testing.T) {
	server := start(t, gamay.Command{
		Args: []string{"serve", "--data-dir", t.TempDir()},
		Env:  []string{"GAMAY_CREDENTIALS=user guest read a-long-password"},
	})
	p := open(t, strings.Replace(server.URL, "//", "//guest:a-long-password@", 1))
	p.query("SELECT 1 + 1")
	p.expect(".grid td", "2")
	if link := p.copied(func() { p.click("#share") }); link != server.URL+"/#/query?sql=SELECT+1+%2B+1" {
		t.Errorf("the link is %s", link)
	}
	p.query("CREATE VIEW one AS SELECT 1")
	p.expect(".failure strong", "You are not allowed to do this")
	p.screenshot("query-forbidden")

	// What the page gets once the password has changed and the browser's prompt is dismissed.
	p.do(chromedp.Evaluate[chromedp.Void](`window.fetch = async () => Response.json({ error: "Log in" }, { status: 401 })`))
	p.query("SELECT 2")
	p.expect(".failure strong", "You are not signed in")
	p.expect(".offline > :not(svg)", "You are not signed in.", "Sign in")
	p.screenshot("signed-out")
}

func TestConsoleTellsEachRoleWhatNeedsAHigherOne(t *testing.T) {
	server := start(t, gamay.Command{
		Args: []string{"serve", "--data-dir", t.TempDir()},
		Env:  []string{"GAMAY_CREDENTIALS=user admin admin a-password;user write write a-password;user read read a-password"},
	})
	address := strings.TrimPrefix(server.URL, "http://")
	as := func(role string) string { return "http://" + role + ":a-password@" + address }
	server.URL = as("admin")
	if err := server.CreateTable(t.Context(), notesSchema, notesTable); err != nil {
		t.Fatal(err)
	}
	push(t, server, "notes", `{"id": 1} {"id": "x"}`)

	const refused = "Your role does not allow this"
	for _, c := range []struct{ role, rejected, reload, wizard string }{
		{"read", refused, refused, "Creating a table needs the admin role"},
		{"write", "1 message, newest first.", refused, "Creating a table needs the admin role"},
		{"admin", "1 message, newest first.", "Reloaded", "Connect to Kafka"},
	} {
		t.Run(c.role, func(t *testing.T) {
			p := open(t, as(c.role)+"/#/tables")
			p.click(".table-list .rejected")
			p.expect(".table-panel :is(.notice strong, .rejected-count)", c.rejected)
			p.click(`[data-tab="config"]`)
			p.expectPart("#table-json", `"REALTIME"`)
			p.click(`[data-action="reload"]`)
			p.expect(".notice strong", c.reload)
			p.screenshot("role-" + c.role)
			p.click(`.bar a[href="#/new"]`)
			p.expect(".empty h2", c.wizard)
		})
	}
}

// proxy returns an address in front of a server. It passes on each request that intercept does not take.
func proxy(t *testing.T, server *gamay.Server, intercept func(http.ResponseWriter, *http.Request) bool) string {
	t.Helper()
	target, err := url.Parse(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !intercept(w, r) {
			forward.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(front.Close)
	return front.URL
}

func TestConsoleOutlastsAServerThatGoesAway(t *testing.T) {
	var gone, frozen atomic.Bool
	p := open(t, proxy(t, serveNotes(t, `{"id": 1}`), func(_ http.ResponseWriter, r *http.Request) bool {
		if gone.Load() {
			panic(http.ErrAbortHandler)
		}
		eventually(func() bool { return !frozen.Load() || r.Context().Err() != nil })
		return false
	})+"/#/tables/notes")
	const silence = "The server is not answering."
	p.expect(".health", "Healthy")

	for _, fault := range []*atomic.Bool{&gone, &frozen} {
		fault.Store(true)
		p.expect(".offline", silence)
		p.expect(".health", "Unknown")
		p.expect(`[data-figure="rows"] strong`, "1")
		p.screenshot("offline")
		fault.Store(false)
		p.expect(".offline", "")
		p.expect(".health", "Healthy")
	}

	gone.Store(true)
	p.click(`.bar a[href="#/query"]`)
	p.query("SELECT id FROM notes")
	p.expect(".failure p", silence)
	p.click(`.bar a[href="#/new"]`)
	p.expect(".wizard .cause", silence)
	gone.Store(false)
	p.click(".retry")
	p.expect(".empty h2", "Connect to Kafka")
}
