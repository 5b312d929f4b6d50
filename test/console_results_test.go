package test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestConsoleShowsValuesExactly(t *testing.T) {
	long := strings.Repeat("long ", 1000)
	p := open(t, serveNotes(t,
		`{"id": -9223372036854775807, "body": "`+markup+`", "links": [9007199254740993, 2]}`,
		`{"id": 1, "body": "NULL", "links": [1]}`,
		`{"id": 2, "body": "\"rows\":[[\\\"}], 葡萄\\", "links": [1]}`,
		`{"id": 3, "body": "`+long+`", "links": [1]}`,
		`{"id": 9007199254740993}`,
	).URL)

	p.query(`SELECT id, body AS "` + markup + `", links FROM notes WHERE id <> 3 ORDER BY id`)
	p.expect(".grid td",
		"-9223372036854775807", markup, "[9007199254740993,2]",
		"1", "NULL", "[1]",
		"2", `"rows":[[\"}], 葡萄\`, "[1]",
		"9007199254740993", "NULL", "NULL")
	p.expect(".grid thead th", "", "idLONG", markup+"STRING", "linksLONG_ARRAY")
	p.expect(".grid .null", "NULL", "NULL")
	p.expect(".injected")
	p.screenshot("values")

	p.do(chromedp.Focus(chromedp.CSS(".grid")))
	copyCells := func() { p.press("c", commandKey()) }
	if got := p.copied(copyCells); got != "-9223372036854775807" {
		t.Errorf("one cell is copied as %q", got)
	}
	p.press(kb.ArrowRight+kb.ArrowDown, chromedp.ModifierShift)
	if got := p.copied(copyCells); got != "-9223372036854775807\t"+markup+"\n1\tNULL\n" {
		t.Errorf("four cells are copied as %q", got)
	}

	p.query(`SELECT CAST('12345678901234567890.123456789012345678' AS BIG_DECIMAL), body FROM notes WHERE id = 3`)
	p.expect(".grid td.number", "12345678901234567890.123456789012345678")
	p.do(chromedp.Focus(chromedp.CSS(".grid")))
	p.press(kb.End + kb.Enter)
	p.expect(".inspector pre", long)

	p.query(`SELECT '{"id": 9007199254740993, "` + markup + `": {"deep": ["` + markup + `", null]}}'`)
	p.click(".grid .expand")
	p.expect(".json-leaf > *", "id", "9007199254740993")
	p.click(`.json-toggle[aria-expanded="false"]`)
	p.expect(".json-leaf > :last-child", "9007199254740993", `"`+markup+`"`, "null")
	p.expect(".injected")
	p.screenshot("json")

	p.query(`SELECT body FROM notes WHERE id = 4`)
	p.expect(".grid-none", "No rows")
}

func TestConsoleExportsExactValuesAndNoFormula(t *testing.T) {
	p := open(t, serveNotes(t,
		`{"id": -9007199254740993, "body": "=1+1", "links": [9007199254740993, 2]}`,
		`{"id": 1, "body": "-2+3"}`,
		`{"id": 2, "body": " @SUM(A1)"}`,
		`{"id": 3, "body": "-1.5"}`,
		`{"id": 4, "body": "a;+b \"葡萄\"\nc"}`,
		`{"id": 5, "body": ""}`,
		`{"id": 6}`,
	).URL)

	p.query(`SELECT id, body AS "+cmd" FROM notes ORDER BY id`)
	want := "\ufeff" + strings.Join([]string{
		`id,'+cmd`, `-9007199254740993,'=1+1`, `1,'-2+3`, `2,' @SUM(A1)`, `3,-1.5`, "4,\"a;+b \"\"葡萄\"\"\nc\"", `5,""`, `6,`, ``,
	}, "\r\n")
	if got := p.download("#csv"); got != want {
		t.Errorf("the CSV is\n%q, want\n%q", got, want)
	}

	p.query(`SELECT id, body, links, id FROM notes WHERE id < 0 OR id = 6 ORDER BY 1`)
	p.expect(".summary strong", "2 rows")
	want = `[
{"id":-9007199254740993,"body":"=1+1","links":[9007199254740993,2],"id_2":-9007199254740993},
{"id":6,"body":null,"links":null,"id_2":6}
]
`
	if got := p.download("#json"); got != want {
		t.Errorf("the JSON is\n%s, want\n%s", got, want)
	}
}

func TestConsoleDrawsOnlyWhatIsInViewOfALargeResult(t *testing.T) {
	lines := make([]string, 100_000)
	for i := range lines {
		lines[i] = fmt.Sprintf(`{"id": %d}`, i+1)
	}
	server := serveNotes(t, lines...)
	p := open(t, server.URL)
	wantInView := func(text string) {
		t.Helper()
		p.expect(".grid .focused", text)
		p.await("the cell "+text+" can be seen", func() bool {
			return perform(p, chromedp.Evaluate[bool](`{
				const cell = document.querySelector(".grid .focused"), { left, top, bottom } = cell.getBoundingClientRect();
				[top + 2, bottom - 2].every((y) => document.elementFromPoint(left + 2, y) === cell);
			}`))
		})
		if drawn := len(p.texts(".grid td")); drawn > 1000 {
			t.Errorf("%d cells are drawn", drawn)
		}
	}

	columns := "id"
	for i := 1; i < 60; i++ {
		columns += fmt.Sprintf(", id + %d AS c%[1]d", i)
	}
	p.query("SET timeoutMs = 600000; SELECT " + columns + " FROM notes ORDER BY id")
	p.expect(".summary strong", "100,000 rows")
	p.do(chromedp.Focus(chromedp.CSS(".grid")))
	p.press(kb.End, commandKey())
	wantInView("100059")
	p.screenshot("large")
	p.press(kb.Home + kb.ArrowUp)
	wantInView("99999")
	p.do(chromedp.Evaluate[chromedp.Void](`document.querySelector(".grid").scrollTop /= 2`))
	p.await("the middle rows are drawn", func() bool { return slices.Contains(p.texts(".grid .index"), "50000") })

	// More rows than a browser would let one element be tall for.
	p.query("SET timeoutMs = 600000; SELECT id + 100000 * n FROM notes, UNNEST(ARRAY[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]) t(n) ORDER BY 1")
	p.expect(".summary strong", "1,000,000 rows")
	p.do(chromedp.Focus(chromedp.CSS(".grid")))
	p.press(kb.End, commandKey())
	wantInView("1000000")

	running := func() bool {
		body, err := server.Get(t.Context(), "/queries")
		return err != nil || strings.Contains(string(body), "endless")
	}
	p.query("SET timeoutMs = 600000; SELECT max(a.id * b.id % (c.id + 1)) AS endless FROM notes a, notes b, notes c")
	p.await("the query runs", running)
	p.press(kb.Escape)
	p.expect(".results h2", "The query was cancelled")
	p.await("the server has stopped it", func() bool { return !running() })
}

func TestConsoleChartsRefreshesAndExplains(t *testing.T) {
	server := serveNotes(t, `{"id": 1, "body": "a"}`, `{"id": 2, "body": "a"}`, `{"id": 3, "body": "`+markup+`"}`)
	p := open(t, server.URL)
	read := func(key string, want ...string) {
		t.Helper()
		p.await("the chart is painted in its first colour", func() bool {
			return perform(p, chromedp.Evaluate[bool](`{
				const canvas = document.querySelector(".chart canvas");
				const pixels = canvas?.width ? canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data : [];
				pixels.some((red, i) => i % 4 === 0 && red > pixels[i + 1] + 100 && pixels[i + 3] > 200);
			}`))
		})
		p.do(chromedp.Focus(chromedp.CSS(".chart-area")))
		p.press(key)
		p.expect(".chart-tip p", want...)
	}

	p.query("SELECT CAST(1767225600000 + id * 60000 AS TIMESTAMP) AS at, id * 10 AS tens FROM notes ORDER BY id DESC")
	p.click(`[data-tab="chart"]`)
	p.expect(`.chart-controls [aria-pressed="true"]`, "Line", "tens")
	read(kb.Home, "2026-01-01 00:01:00 UTC", "tens10")
	p.screenshot("line")

	p.query("SELECT CAST(1767225600000 AS TIMESTAMP) AS at, body, count(*) FROM notes GROUP BY body")
	p.expect(".chart figcaption > span", markup, "a")
	read(kb.Home, "2026-01-01 00:00:00 UTC", markup+"1", "a2")

	p.query("SELECT body, count(*) AS n FROM notes GROUP BY body ORDER BY n")
	p.expect(`.chart-controls [aria-pressed="true"]`, "Bar", "n")
	read(kb.Home, markup, "n1")
	read(kb.ArrowRight, "a", "n2")
	p.expect(".injected")
	p.screenshot("bar")

	p.click(`[data-tab="rows"]`)
	p.do(chromedp.Focus(chromedp.CSS("#refresh")))
	p.press("E") // Every 1 s
	for id := 4; id <= 5; id++ {
		push(t, server, "notes", fmt.Sprintf(`{"id": %d, "body": "a"}`, id))
		p.expect(".grid td.number", "1", fmt.Sprint(id-1))
	}

	p.click(`[data-tab="plan"]`)
	p.expect(".plan tr:is(:first-child, :last-child) .produced", "2", "5")
	p.expect(".plan tr:last-child b", "scan")
	p.screenshot("plan")
	p.write("SELECT body FROM notes WHERE id > 2")
	p.press(kb.Enter, commandKey(), chromedp.ModifierShift)
	p.expect(".plan tr:last-child .produced", "3")
}
