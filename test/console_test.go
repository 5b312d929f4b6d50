package test

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/gamay-db/gamay/test/internal/gamay"
)

const (
	markup = `<img class=injected src=x><b class=injected>bold</b>`

	notesSchema = `{"schemaName": "notes", "enableColumnBasedNullHandling": true, "primaryKeyColumns": ["id"],
		"dimensionFieldSpecs": [
			{"name": "id", "dataType": "LONG"},
			{"name": "body", "dataType": "STRING"},
			{"name": "links", "dataType": "LONG", "singleValueField": false}]}`
	notesTable = `{"tableName": "notes", "tableType": "REALTIME", "upsertConfig": {"mode": "FULL"}}`
)

// serveNotes starts a server whose table notes has been sent these lines.
func serveNotes(t *testing.T, lines ...string) *gamay.Server {
	t.Helper()
	server := serve(t)
	if err := server.CreateTable(t.Context(), notesSchema, notesTable); err != nil {
		t.Fatal(err)
	}
	if _, err := server.Push(t.Context(), "notes", []byte(strings.Join(lines, "\n"))); err != nil {
		t.Fatal(err)
	}
	return server
}

func TestConsoleLeadsFromNothingToAnAnswer(t *testing.T) {
	p := open(t, serve(t).URL)
	p.expect(".first-steps h2", "Create your first table")
	p.screenshot("empty")
	for _, command := range p.texts(".first-steps pre") {
		paste(t, command)
	}
	p.expect(".relation .line span", "orders", "1")
	p.expect(".relation-columns .line > *", "id", "Primary key", "LONG", "status", "STRING")

	p.do(chromedp.Focus(chromedp.CSS(".filter input")))
	p.press(kb.ArrowDown + kb.Enter)
	p.expect(".grid td", "1", "PAID")

	p.click(`.bar a[href="#/tables"]`)
	p.expect("#sql")
	p.do(chromedp.Evaluate[chromedp.Void](`history.back()`))
	p.expect(".grid td", "1", "PAID")
	p.expect(".cm-line", "SELECT * FROM orders LIMIT 100")
}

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

func TestConsoleFollowsTheSystemsThemeUntilSwitched(t *testing.T) {
	p := open(t, serve(t).URL)
	background := func() string {
		return perform(p, chromedp.Evaluate[string](`getComputedStyle(document.body).backgroundColor`))
	}
	p.preferColors("dark")
	dark := background()
	p.preferColors("light")
	if background() == dark {
		t.Fatalf("both themes have the background %s", dark)
	}
	p.click("#theme")
	p.do(chromedp.Reload(), chromedp.WaitVisible(chromedp.CSS("#theme")))
	if got := background(); got != dark {
		t.Errorf("after switching and reloading the background is %s, want %s", got, dark)
	}
}

func TestConsoleOnTheQuickstart(t *testing.T) {
	server := start(t, gamay.Command{Args: []string{"quickstart"}})
	if printed, err := server.AwaitOutput(t.Context(), "Ctrl-C"); err != nil {
		t.Fatalf("%v; it printed:\n%s", err, printed)
	}
	p := open(t, server.URL)
	p.expect(".relation .name", "customers", "orders", "products")
	p.click(".relations > :nth-child(2) .relation .line")
	p.expect(".summary strong", "100 rows")
	p.screenshot("quickstart")

	p.do(chromedp.SendKeys(chromedp.CSS(".filter input"), "TIER"))
	p.expect(".relations .name", "customers", "tier")
	p.click(`[data-tab="functions"]`)
	p.do(chromedp.SendKeys(chromedp.CSS(".filter input"), "dense_r"))
	p.press(kb.ArrowDown + kb.Enter)
	p.expect(".function-doc pre", "dense_rank() OVER (...)")
}
