package test

import (
	"fmt"
	"net"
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
	p.expect(".figures > *", "1 row", "0 rejected")
	p.expect(".health", "healthy")

	p.do(chromedp.Focus(chromedp.CSS(".table .name")), chromedp.KeyEvent(kb.Enter))
	p.expect(".grid td", "1", "PAID")
	p.expect(".columns li > *", "id", "Primary key", "LONG", "status", "STRING")
}

func TestConsoleShowsValuesExactly(t *testing.T) {
	long := strings.Repeat("long ", 100)
	p := open(t, serveNotes(t,
		`{"id": -9223372036854775807, "body": "`+markup+`", "links": [9007199254740993, 2]}`,
		`{"id": 1, "body": "null", "links": [1]}`,
		`{"id": 2, "body": "\"rows\":[[\\\"}], 葡萄\\", "links": [1]}`,
		`{"id": 3, "body": "`+long+`", "links": [1]}`,
		`{"id": 9007199254740993}`,
	).URL)

	p.query(`SELECT id, body AS "` + markup + `", links FROM notes WHERE id <> 3 ORDER BY id`)
	p.expect(".grid td",
		"-9223372036854775807", markup, "[9007199254740993,2]",
		"1", "null", "[1]",
		"2", `"rows":[[\"}], 葡萄\`, "[1]",
		"9007199254740993", "NULL", "NULL")
	p.expect(".grid thead th", "", "idLONG", markup+"STRING", "linksLONG_ARRAY")
	p.expect(".grid .null", "NULL", "NULL")
	p.expect(".grid td.number", "-9223372036854775807", "1", "2", "9007199254740993")
	p.expect(".injected")
	p.screenshot("values")

	p.query(`SELECT body FROM notes WHERE id = 3`)
	p.click(".grid .more")
	p.expect(".grid .whole", long)

	p.query(`SELECT body FROM notes WHERE id = 4`)
	p.expect(".summary strong", "0 rows")
}

func TestConsoleMarksThePlaceOfAnError(t *testing.T) {
	p := open(t, serveNotes(t, `{"id": 1}`).URL)

	p.query("SELECT id,\n  '🍇', bodi\nFROM notes")
	p.expect(".failure mark", "bodi")
	if message := p.texts(".failure p")[0]; !strings.Contains(message, `did you mean "body"?`) {
		t.Errorf("the message is %q", message)
	}
	p.click(".failure button")
	selected := `(({ value, selectionStart, selectionEnd }) => value.slice(selectionStart, selectionEnd))(document.activeElement)`
	if got := perform(p, chromedp.Evaluate[string](selected)); got != "bodi" {
		t.Errorf("the editor has %q selected", got)
	}
	p.screenshot("error")

	p.query(`SELECT "` + markup + `" FROM notes`)
	p.expect(".failure mark", `"`+markup+`"`)
	p.expect(".injected")
}

func TestConsolePagesThroughALargeResult(t *testing.T) {
	lines := make([]string, 100_000)
	for i := range lines {
		lines[i] = fmt.Sprintf(`{"id": %d, "body": "a note that makes the answer several megabytes long"}`, i+1)
	}
	p := open(t, serveNotes(t, lines...).URL)

	p.query("SELECT id, body FROM notes ORDER BY id")
	p.expect(".summary strong", "100,000 rows")
	p.expect(".summary nav span", "Showing 1–200")
	p.click("#next-page")
	p.expect(".grid tr:is(:first-child, :last-child) td.number", "201", "400")
	p.expect(".summary nav span", "Showing 201–400")
}

func TestConsoleShowsWhyMessagesWereRejected(t *testing.T) {
	bad := `{"id":"` + markup + `"}`
	p := open(t, serveNotes(t, `{"id": 1}`, `{"body":"no key"}`, bad).URL)
	p.expect(".figures > *", "1 row", "2 rejected")

	p.click(".rejected")
	p.expect("dialog[open] pre", bad, `{"body":"no key"}`)
	for _, reason := range p.texts("dialog .reason") {
		if !strings.Contains(reason, "id") {
			t.Errorf("the reason %q does not name the column", reason)
		}
	}
	p.expect(".injected")
	p.screenshot("rejected")

	p.do(chromedp.KeyEvent(kb.Escape))
	p.expect("dialog")
	p.expect(":focus", "2 rejected")
}

func TestConsoleShowsAStreamInTrouble(t *testing.T) {
	broker, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer broker.Close()
	go func() { // a broker that hangs up on every client
		for conn, err := broker.Accept(); err == nil; conn, err = broker.Accept() {
			conn.Close()
		}
	}()
	server := serve(t)
	table := fmt.Sprintf(`{"tableName": "notes", "tableType": "REALTIME", "tableIndexConfig": {"streamConfigs": {
		"streamType": "kafka", "stream.kafka.topic.name": "notes", "stream.kafka.broker.list": %q}}}`, broker.Addr())
	if err := server.CreateTable(t.Context(), notesSchema, table); err != nil {
		t.Fatal(err)
	}

	p := open(t, server.URL)
	p.expect(".health", "unhealthy")
	if problem := p.texts(".problem"); len(problem) != 1 || !strings.Contains(problem[0], broker.Addr().String()) {
		t.Errorf("the problem %q does not name the broker", problem)
	}
	p.screenshot("unhealthy")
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
	p.expect(".heading .name", "customers", "orders", "products")
	p.click(".table:nth-child(2) .name")
	p.expect(".summary strong", "100 rows")
	p.expect(".health", "healthy", "healthy", "healthy")
	p.expect(".table:nth-child(3) .figures > *", "60 rows", "lag 0", "0 rejected")
	p.screenshot("quickstart")
}
