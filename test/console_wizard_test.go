package test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// previewColumn selects the cells of one of the preview's columns, counted from 1.
func previewColumn(n int) string { return fmt.Sprintf(`.preview td[aria-colindex="%d"]`, n+1) }

func TestConsoleWizardMakesATableOfATopic(t *testing.T) {
	topic := newOrderTopic(t)
	topic.write("r", 1, `"status":"NEW","amount":10,"at":1700000000000,"secret":"a"`)
	topic.write("r", 2, `"status":"NEW","amount":20,"at":1700000060000,"secret":"b"`)
	topic.write("u", 1, `"status":"PAID","amount":15,"at":1700000000000,"secret":"a"`)
	server := serve(t)

	p := open(t, server.URL+"/#/new")
	p.retype("#brokers", "nonsense")
	p.press(kb.Enter)
	p.expectPart(".notice.bad", "expected host:port")
	p.retype("#brokers", topic.broker)
	p.click(`[data-action="settings"]`)
	p.retype("#stream-settings", `{"ssl.truststore.password": "hunter2"}`)
	p.click(`.connection [type="submit"]`)
	p.expect(".topic-list label", "shop.public.orders", "shop.public.users")
	p.click(`[value="shop.public.orders"]`)
	p.expect(".message > button > span", "0:0", "0:1", "0:2")
	p.click(`[data-action="continue"]`)

	p.expect(previewColumn(2), "NEW", "PAID")
	p.click(`[data-column="at"] .suggestion`)
	p.expect(previewColumn(4), "2023-11-14 22:14:20.0", "2023-11-14 22:13:20.0")
	p.click(`[aria-label="Remove secret"]`)
	p.click(`[data-action="add-column"]`)
	p.retype(`[data-column="new_column"] .name`, "label")
	p.press(kb.Tab)
	p.retype(`[data-column="label"] .transform`, "lowr(status)")
	p.expectPart(".preview .notice.bad", "lower")
	p.expect(`[data-column="label"] [aria-invalid="true"]`, "")
	p.screenshot("wizard-mistake")
	p.retype(`[data-column="label"] .transform`, "lower(status)")
	p.expect(previewColumn(5), "new", "paid")
	p.retype(`[data-column="amount"] .name`, "total")
	p.press(kb.Tab)
	p.expect(".preview th .name", "id", "status", "total", "at", "label")
	p.expect(previewColumn(3), "20", "15")
	p.retype(`[data-column="status"] .transform`, "concat(status, 'status', '-')")
	p.click(`[data-column="status"] .suggestion`)
	p.expect(previewColumn(2), "NEW-status", "PAID-status")
	p.retype(`[data-column="label"] .transform`, "lower(splitPart(status, '-', 0))")
	p.retype("#table-name", "sales")
	p.click(`[data-action="create"]`)

	p.expect(".table-title h1", "sales")
	p.expect(`[data-figure="rows"] strong`, "2")
	p.click(".table-actions a")
	p.expect(".grid th .name", "id", "status", "total", "at", "label") // neither amount nor secret has come back
	p.query("SELECT label, sum(total) AS revenue FROM sales GROUP BY label ORDER BY label")
	p.expect(".grid td", "new", "20", "paid", "15")
	p.click(`[data-tab="chart"]`)
	p.do(chromedp.Focus(chromedp.CSS(".chart-area")), chromedp.KeyEvent(kb.End))
	p.expect(".chart-tip p", "paid", "revenue15")

	topic.write("c", 3, `"status":"NEW","amount":"plenty"`)
	p.click(`.bar a[href="#/tables"]`)
	p.click(".table-list .rejected")
	p.expectPart(".reason", `"plenty"`)
	p.expect(".origin", "shop.public.orders, partition 0, offset 3")
	p.screenshot("rejected")

	// The next table is offered the same brokers, but not their secret.
	p.click(`.bar a[href="#/new"]`)
	p.expectPart("#stream-settings", `"ssl.truststore.password": "*****"`)
}

func TestConsoleWizardMakesATableOfPastedMessages(t *testing.T) {
	const markup = "<img src=x onerror=alert(1)>"
	server := serve(t)
	p := open(t, server.URL+"/#/new")
	p.click(`[data-tab="pasted"]`)
	p.retype("#sample", "{\"id\": 1}\n{id}")
	p.click(`[data-action="continue"]`)
	p.expectPart(".notice.bad", "line 2")
	p.retype("#sample", `[{"id": 9007199254740993, "<u>": "first"}, {"id": 9007199254740993, "<u>": "`+markup+`"}, {"<u>": "no id"}]`)
	p.click(`[data-action="continue"]`)
	p.expect(previewColumn(2), "first", markup, "no id")
	p.click(`[data-column="id"] [type="checkbox"]`)
	p.expect(".preview td", "9007199254740993", markup)
	p.click(`.preview [data-tab="rejected"]`)
	p.expect(".origin", "Message 3 of a push")
	p.expect("main img, main u")
	p.click(`[data-action="create"]`)

	p.expect(".table-title h1", "events")
	p.expect(`[data-figure="rows"] strong`, "0")
	p.screenshot("pushed")
	if config := stored(t, server, "/tables/events"); !strings.Contains(config, `"mode":"FULL"`) || strings.Contains(config, "kafka") {
		t.Errorf("the config is %s", config)
	}
}
