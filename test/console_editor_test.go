package test

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

const chosenCompletion = `.cm-tooltip-autocomplete:not(.cm-tooltip-autocomplete-disabled) [aria-selected] .cm-completionLabel`

func TestConsoleCompletesFromTheSchemaAndTheFunctions(t *testing.T) {
	server := serveNotes(t, `{"id": 1}`)
	schema := `{"schemaName": "sales-eu", "dimensionFieldSpecs": [
		{"name": "id", "dataType": "INT"}, {"name": "order", "dataType": "INT"}, {"name": "unit-price", "dataType": "INT"}]}`
	if err := server.CreateTable(t.Context(), schema, `{"tableName": "sales-eu", "tableType": "OFFLINE"}`); err != nil {
		t.Fatal(err)
	}
	p := open(t, server.URL)
	p.expect(".relation .name", "notes", "sales-eu")

	for _, c := range []struct{ text, typed, offered, inserted string }{
		{`SELECT * FROM ‸`, "sa", "sales-eu", `"sales-eu"`},
		{`SELECT ‸ FROM NOTES`, "bo", "body", "body"},
		{`SELECT ‸ FROM "sales-eu"`, "ord", "order", `"order"`},
		{`SELECT ‸ FROM "sales-eu"`, `"un`, "unit-price", `"unit-price"`},
		{`SELECT 1 FROM notes n, "sales-eu" AS s WHERE ‸`, "s.u", "unit-price", `s."unit-price"`},
		{`SELECT 1 FROM notes n JOIN "sales-eu" s ON ‸`, "id", "id", "n.id"},
		{`SELECT 1 FROM "sales-eu" t; SELECT ‸ FROM notes t`, "t.", "body", "t.body"},
		{`SELECT 1 FROM "sales-eu" t WHERE EXISTS (SELECT 1 FROM notes t WHERE ‸)`, "t.", "body", "t.body"},
		{`WITH w AS (SELECT *, 1 AS extra FROM notes) SELECT ‸ FROM w`, "w.li", "links", "w.links"},
		{`SELECT ‸ FROM (SELECT id AS zebra FROM notes)`, "zeb", "zebra", "zebra"},
		{`SELECT extract(DAY FROM ‸) FROM notes`, "bod", "body", "body"},
		{`SELECT ‸ FROM notes`, "datetru", "dateTrunc", "dateTrunc()"},
		{`SELECT ‸ FROM notes`, "date_tru", "date_trunc", "date_trunc()"},
		{`SELECT id FROM notes ‸`, "gro", "GROUP BY", "GROUP BY"},
	} {
		p.write(c.text)
		p.press(c.typed)
		p.expect(chosenCompletion, c.offered)
		p.press(kb.Tab)
		p.expect(".cm-line", strings.Replace(c.text, "‸", c.inserted, 1))
	}

	p.write("SELECT id FROM ")
	p.press("notes")
	p.expect(chosenCompletion, "notes")
	p.screenshot("completion")
	// press would type the character too, which a browser does not once the key has been handled.
	p.do(chromedp.Evaluate[chromedp.Void](`void document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }))`))
	p.expect(".cm-line", "SELECT id FROM notes", "")

	p.press("a", commandKey())
	p.press("7") // over coloured text, which must not bring in a style attribute
	p.expect(".cm-line", "7")
}

func TestConsoleRunsTheStatementAtTheCursorOrTheSelection(t *testing.T) {
	p := open(t, serve(t).URL)
	for _, c := range []struct{ text, want string }{
		{"SELECT 'a;‸b'; SELECT 2", "a;b"},
		{"SELECT 1;\n-- it's; a comment\nSELECT /* ; */ ‸2;\nSELECT 3", "2"},
		{"SELECT 4; -- four‸\nSELECT 5", "4"},
		{"SELECT 1;\nSET useMultistageEngine = true;\nSELECT 7 / 2;\n\n", "3"},
		{"SELECT 1 AS \";\";\n‸\nSELECT 6", "6"},
	} {
		p.query(c.text)
		p.expect(".grid td", c.want)
	}
	p.write("SELECT (‸SELECT 8) + 1")
	p.press(strings.Repeat(kb.ArrowRight, len("SELECT 8")), chromedp.ModifierShift)
	p.expect("#run", "Run selection")
	p.click("#run")
	p.expect(".grid td", "8")

	p.do(chromedp.Reload())
	p.expect(".cm-line", "SELECT (SELECT 8) + 1")
	p.click(`[data-tab="history"]`)
	p.do(chromedp.SendKeys(chromedp.CSS(".filter input"), "a;b"))
	p.expect(".history code", "SELECT 'a;b'")
	p.click(".history .line")
	p.expect(".cm-line", "SELECT (SELECT 8) + 1;", "", "SELECT 'a;b'")
}

func TestConsoleUnderlinesAnErrorInPlace(t *testing.T) {
	p := open(t, serveNotes(t, `{"id": 1}`).URL)

	p.query("SELECT '葡萄'; SELECT id,\n  '🍇é', bodi\nFROM notes")
	p.expect(".cm-mistake", "bodi")
	p.expect(".failure p", `table "notes" has no column "bodi"; did you mean "body"?`)
	p.screenshot("error")
	p.click(".failure button")
	p.press("7")
	p.expect(".cm-line:nth-child(2)", "  '🍇é', 7")
	p.expect(".cm-mistake")

	p.write("SELECT '🍇', (‸SELECT nope FROM notes)")
	p.press(strings.Repeat(kb.ArrowRight, len("SELECT nope FROM notes")), chromedp.ModifierShift)
	p.press(kb.Enter, commandKey())
	p.expect(".cm-mistake", "nope")

	p.write("SET timeoutMs = 9000; SELECT n.nothing FROM notes n")
	p.click("#explain")
	p.expect(".cm-mistake", "n.nothing")

	p.query("SELECT id FROM notes WHERE;")
	p.expect(".cm-mistake", "WHERE")

	p.query(`SELECT "` + markup + `" FROM notes`)
	p.expect(".failure mark", `"`+markup+`"`)
	p.expect(".injected")
}

func TestConsoleLinksRunOnlyWhatReads(t *testing.T) {
	server := serveNotes(t, `{"id": 1, "body": "a & b"}`)
	p := open(t, server.URL)
	const sql = "SELECT body, count(*) + 1 AS \"50%\" FROM notes WHERE body <> '#?' GROUP BY body"
	p.query(sql)
	p.click(`[data-tab="chart"]`)
	p.click("#line")
	link := p.copied(func() { p.click("#share") })

	p.write("SELECT 'my draft' -- unsaved")
	p.do(chromedp.Navigate("about:blank"), chromedp.Navigate(link))
	p.expect(`.chart-controls [aria-pressed="true"]`, "Line", "50%")
	p.expect(".cm-line", "SELECT 'my draft'; -- unsaved", "", sql)

	for _, sql := range []string{
		"CREATE VIEW v AS SELECT 1",
		"/* SELECT */ SET a = 'x; SELECT'; -- SELECT\rcreate view v AS SELECT 1",
		"SELECT 1; CREATE VIEW v AS SELECT 1",
	} {
		p.query("SELECT 'before'")
		p.click(`[data-tab="rows"]`)
		p.expect(".grid td", "before")
		p.do(chromedp.Evaluate[chromedp.Void](`location.hash = "#/query?refresh=1&sql=` + url.QueryEscape(sql) + `"`))
		p.expect(".empty h2", "This link was not run")
	}
	p.screenshot("link")
	if _, err := server.Query(t.Context(), "SELECT * FROM v"); err == nil {
		t.Fatal("a link made a view")
	}
	p.click("#run")
	p.expect(".grid td", "View v created")
	p.await("the sidebar has the view", func() bool { return slices.Contains(p.texts(".relation .name"), "v") })
}
