package test

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/gamay-db/gamay/test/internal/gamay"
)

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

func TestConsoleFitsAPhone(t *testing.T) {
	server := serveNotes(t, `{"id": 1, "body": "a"}`, `{"id": 1, "body": "b"}`, `{"id": "x"}`)
	p := open(t, server.URL)
	p.do(chromedp.EmulateViewport(360, 740))
	for _, c := range []struct{ address, shown string }{
		{"query?sql=SELECT+*+FROM+notes", ".grid td"},
		{"tables", ".table-list"},
		{"tables/notes", ".column-list li"},
		{"tables/notes/segments", ".segments"},
		{"tables/notes/rejected", ".reason"},
		{"tables/notes/versions?key=1", ".versions"},
		{"tables/notes/config", "#table-json"},
		{"new", "#brokers"},
	} {
		p.do(chromedp.Evaluate[chromedp.Void](`location.hash = "#/`+c.address+`"`), chromedp.WaitVisible(chromedp.CSS(c.shown)))
		p.expectToFit()
	}
}

func TestConsoleOnTheQuickstart(t *testing.T) {
	server := start(t, gamay.Command{Args: []string{"quickstart"}})
	if printed, err := server.AwaitOutput(t.Context(), "Ctrl-C"); err != nil {
		t.Fatalf("%v; it printed:\n%s", err, printed)
	}
	p := open(t, server.URL)
	p.expect(".relation .name", "customer_orders", "customer_totals", "customers", "orders", "products")
	p.click(".relations > :nth-child(4) .relation .line")
	p.expect(".summary strong", "100 rows")
	p.screenshot("quickstart")

	p.do(chromedp.SendKeys(chromedp.CSS(".filter input"), "TIER"))
	p.expect(".relations .name", "customers", "tier")
	p.click(`[data-tab="functions"]`)
	p.do(chromedp.SendKeys(chromedp.CSS(".filter input"), "dense_r"))
	p.expect(".functions .name", "dense_rank")
	p.press(kb.ArrowDown + kb.Enter)
	p.expect(".function-doc pre", "dense_rank() OVER (...)")
}
