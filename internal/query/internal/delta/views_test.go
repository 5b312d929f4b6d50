package delta_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gamay-db/gamay/internal/materialized"
)

func startWithOrders(t *testing.T, viewMemory int64) *site {
	s := start(t, viewMemory)
	s.define("orders", "id INT, customer INT, amount LONG, note STRING, tags INT[]", upserts)
	s.define("customers", "id INT, name STRING", upserts)
	return s
}

func orders(from, to int, amount int) (rows []string) {
	for id := from; id < to; id++ {
		rows = append(rows, fmt.Sprintf(`{"id":%d,"customer":%d,"amount":%d}`, id, id%3, amount))
	}
	return rows
}

const totals = "CREATE OR REPLACE MATERIALIZED VIEW totals AS SELECT customer, sum(amount) AS spent FROM orders GROUP BY customer"

func TestOtherShapesAreRefusedWithTheReason(t *testing.T) {
	s := startWithOrders(t, 0)
	s.run(totals)
	s.run("CREATE VIEW plain AS SELECT * FROM orders")
	for query, reason := range map[string]string{
		"SELECT id FROM orders ORDER BY id":                                            "cannot have ORDER BY",
		"SELECT id FROM orders LIMIT 5":                                                "cannot have LIMIT",
		"SELECT id FROM (SELECT id FROM orders LIMIT 5)":                               "cannot have LIMIT",
		"SELECT rank() OVER (ORDER BY id) AS r FROM orders":                            "cannot have a window function",
		"SELECT id FROM orders UNION ALL SELECT id FROM customers":                     "cannot have UNION",
		"SELECT t FROM orders, UNNEST(tags) AS u(t)":                                   "cannot have UNNEST",
		"SELECT o.id FROM orders o FULL JOIN customers c ON c.id = o.customer":         "cannot have a FULL join",
		"SELECT o.id FROM orders o RIGHT JOIN customers c ON c.id = o.customer":        "write LEFT JOIN",
		"SELECT o.id FROM orders o JOIN customers c ON c.id < o.customer":              "without an equality",
		"SELECT o.id FROM orders o, customers c":                                       "without an equality",
		"SELECT id FROM orders WHERE customer IN (SELECT id FROM customers)":           "cannot have a subquery",
		"SELECT max(n) AS m FROM (SELECT count(*) AS n FROM orders GROUP BY customer)": "group again",
		"SELECT customer, count(*) AS n FROM orders GROUP BY ROLLUP (customer)":        "ROLLUP",
		"SELECT percentile(amount, 50) AS p FROM orders":                               "line 1:38: a materialized view cannot compute percentile",
		"SELECT sum(tags) AS p FROM orders":                                            "sum of a multi-value column",
		"SELECT id FROM orders WHERE rand() < 0.5":                                     "volatile function",
		"SELECT id FROM orders WHERE amount > now()":                                   "cannot read the current time",
		"SELECT id FROM orders WHERE amount > ago('PT1H')":                             "cannot read the current time",
		"SELECT $segmentName AS s FROM orders":                                         "cannot read $segmentName",
		"SELECT 1 AS one":                                                              "have no FROM",
		"SELECT NULL AS nothing FROM orders":                                           "CAST it",
		"SELECT * FROM totals":                                                         "cannot read the view totals",
		"SELECT * FROM plain":                                                          "cannot read the view plain",
		"SELECT id, id FROM orders":                                                    "two columns named",
		"SELECT id FROM order_lines":                                                   "there is no table",
	} {
		s.wantError("CREATE MATERIALIZED VIEW v AS "+query, reason)
	}
	s.want("SHOW TABLES", `["customers","REALTIME"] ["orders","REALTIME"] ["plain","VIEW"] ["totals","MATERIALIZED VIEW"]`)
	s.wantError("DROP MATERIALIZED VIEW plain", "is not materialized")
}

// A view's key can be null, and then does not tell its row from the nulls with which an outer join pads.
func TestTheNullKeyOfAViewIsNotAPaddedRow(t *testing.T) {
	s := startWithOrders(t, 0)
	s.push("orders", `{"id":1,"amount":5}`, `{"id":2,"customer":1,"amount":7}`)
	s.push("customers", `{"id":1,"name":"Ann"}`, `{"id":5,"name":"Bob"}`)
	s.run(totals)
	for from, want := range map[string]string{
		"totals t FULL JOIN customers c ON c.id = t.customer": `[1,7,1] [null,5,1] [null,null,1]`,
		"customers c LEFT JOIN totals t ON c.id = t.spent":    `[null,5,1] [null,null,1]`,
	} {
		s.want("SELECT t.customer, t.spent, count(*) FROM "+from+" GROUP BY 1, 2", want)
	}
}

func TestOtherWaysToWriteTheShapes(t *testing.T) {
	s := startWithOrders(t, 0)
	s.push("customers", `{"id":1,"name":"Ann"}`)
	for query, want := range map[string]string{
		"SELECT name, o.id FROM Orders_REALTIME o, default.customers c WHERE c.id = o.customer":                                 `["Ann",1] ["Ann",4]`,
		"WITH big AS (SELECT id, customer FROM orders WHERE id > 0) SELECT a.id FROM big a JOIN big b ON b.id = a.customer + 3": `[1] [3] [4]`,
		"SELECT id, name FROM orders JOIN customers USING (id)":                                                                 `[1,"Ann"]`,
		"SELECT count(*) AS n FROM orders WHERE 1 = 0":                                                                          `[0]`,
		"SELECT count(*) AS n FROM orders o LEFT JOIN customers c ON c.id = o.customer":                                         `[5]`,
		"SELECT n * 2 AS m FROM (SELECT count(*) AS n FROM orders GROUP BY customer) WHERE n > 1":                               `[4] [4]`,
	} {
		s.run("CREATE OR REPLACE MATERIALIZED VIEW v AS " + query)
		s.push("orders", orders(0, 5, 1)...)
		s.want("SELECT * FROM v", want)
	}
}

func TestAViewIsReadLikeATable(t *testing.T) {
	s := startWithOrders(t, 0)
	s.push("orders", append(orders(0, 6, 10), `{"id":6,"amount":1}`)...)
	s.run("CREATE MATERIALIZED VIEW totals (who) AS SELECT customer, sum(amount) AS spent FROM orders GROUP BY customer")
	s.want("DESCRIBE totals", `["spent","LONG",true,false] ["who","INT",true,true]`)
	s.want("SELECT spent FROM TOTALS WHERE who = 2", "[20]")
	s.want("SELECT count(who), count(*) FROM totals", "[3,4]")
	s.want("SELECT id FROM orders WHERE id NOT IN (SELECT who FROM totals)", "") // a key of a view can be null
	s.want("SET enableNullHandling=false; SELECT who FROM totals WHERE spent = 1", "[null]")
	s.push("orders", orders(0, 1, 11)...)
	s.want("SET skipUpsert=true; SELECT spent FROM totals WHERE who = 0", "[21]")
	if plan, _ := s.ask("EXPLAIN SELECT spent + 1 FROM totals WHERE who = 2"); !strings.Contains(strings.Join(plan, ""), "totals") || strings.Contains(strings.Join(plan, ""), "orders") {
		t.Errorf("the plan should read the view alone: %s", plan)
	}
	s.run("CREATE VIEW best AS SELECT max(spent) AS most FROM totals")
	s.want("SELECT * FROM best", "[21]")
	s.run("CREATE OR REPLACE VIEW totals AS SELECT 5 AS spent")
	s.want("SELECT * FROM best", "[5]")
	if used, _ := s.server.MaterializedViews().Memory(); used != 0 {
		t.Errorf("views hold %d bytes after the last has gone", used)
	}
}

func TestAViewIsLookedUpByTheKeyThatDeterminesItsOthers(t *testing.T) {
	s := startWithOrders(t, 0)
	s.run(`CREATE MATERIALIZED VIEW v AS SELECT name, c.id, count(o.id) AS n
		FROM customers c LEFT JOIN orders o ON o.customer = c.id GROUP BY c.id, name`)
	s.push("orders", orders(0, 6, 1)...)
	for _, name := range []string{"Ann", "Anna"} {
		s.push("customers", `{"id":1,"name":"`+name+`"}`, `{"id":2,"name":"Ann"}`)
		s.want("SELECT * FROM v WHERE id = 1", `["`+name+`",1,2]`)
	}
	if plan, _ := s.ask("EXPLAIN SELECT * FROM v WHERE id IN (1, 2)"); !strings.Contains(strings.Join(plan, ""), "looking up 2 keys") {
		t.Errorf("the plan is %s", plan)
	}
}

func TestARowThatFailsFailsTheViewUntilItGoes(t *testing.T) {
	s := startWithOrders(t, 0)
	s.run("CREATE MATERIALIZED VIEW v AS SELECT sum(CAST(note AS INT)) AS notes, sum(amount) AS spent FROM orders")
	s.push("orders", `{"id":1,"note":"7"}`, `{"id":2,"note":"two"}`, `{"id":3,"note":"three"}`)
	s.wantError("SELECT * FROM v", `in materialized view "v": `)
	s.push("orders", deletion(3))
	s.wantError("SELECT * FROM v", "two")
	if status := s.status("v"); status.State != materialized.Failed || !strings.Contains(status.Problem, "two") {
		t.Errorf("status %+v", status)
	}
	s.push("orders", `{"id":2,"note":"2","amount":9223372036854775807}`, `{"id":4,"amount":1}`)
	s.wantError("SELECT * FROM v", "does not fit a LONG")
	s.push("orders", `{"id":4,"amount":-7}`)
	s.want("SELECT * FROM v", "[9,9223372036854775800]")
	if builds := s.status("v").Builds; builds != 1 {
		t.Errorf("the view was built %d times", builds)
	}
}

func TestSealsAndMergesCostAViewNothing(t *testing.T) {
	s := startWithOrders(t, 0)
	s.run(totals)
	s.want("SELECT * FROM totals", "")
	for amount := range 3 {
		s.push("orders", orders(10*amount, 90, amount)...)
		s.check(s.table("orders").Seal(t.Context()))
		s.run("SELECT * FROM totals")
	}
	before := s.status("totals")
	s.check(s.table("orders").Compact(t.Context()))
	must(s.table("orders").Purge(t.Context(), true)) // which waits for every reader of the old files
	s.want("SELECT sum(spent) FROM totals", "[150]")
	after, merges := s.status("totals"), s.table("orders").Status(t.Context()).Merger.Merges
	if merges == 0 || after.Builds != 1 || after.Changes != before.Changes || after.Changes != 90+2*80+2*70 {
		t.Errorf("%d merges took the view from %+v to %+v", merges, before, after)
	}
}

func TestRetentionRetractsFromATableThatOnlyAppended(t *testing.T) {
	s := start(t, 0)
	const fields = `"dimensionFieldSpecs":[{"name":"id","dataType":"INT"}],
		"dateTimeFieldSpecs":[{"name":"seen","dataType":"LONG","format":"1:MILLISECONDS:EPOCH","granularity":"1:MILLISECONDS"}]`
	s.defineJSON("events", fields, `,"segmentsConfig":{"timeColumnName":"seen"}`)
	s.run("CREATE MATERIALIZED VIEW v AS SELECT min(id) AS least, max(id) AS most, count(*) AS n FROM events")
	for id, days := range []int{30, 8, 0, 0, 30} {
		s.push("events", fmt.Sprintf(`{"id":%d,"seen":%d}`, id, time.Now().AddDate(0, 0, -days).UnixMilli()))
	}
	s.want("SELECT * FROM v", "[0,4,5]")
	for _, c := range []struct {
		days, rows int64
		want       string
	}{{20, 3, "[1,3,3]"}, {5, 2, "[2,3,2]"}} {
		s.defineJSON("events", fields, fmt.Sprintf(`,"segmentsConfig":{"timeColumnName":"seen","retentionTimeUnit":"DAYS","retentionTimeValue":"%d"}`, c.days))
		s.await(func() bool { return s.table("events").Status(t.Context()).Rows == c.rows })
		s.want("SELECT * FROM v", c.want)
	}
}

func TestAViewFollowsItsTablesThroughChangesOfSchemaAndDeletion(t *testing.T) {
	s := startWithOrders(t, 0)
	s.push("customers", `{"id":1,"name":"Ann"}`)
	s.run("CREATE MATERIALIZED VIEW everything AS SELECT * FROM customers")
	s.run("CREATE MATERIALIZED VIEW names AS SELECT name FROM customers")
	s.want("SELECT * FROM names", `["Ann"]`)
	s.define("customers", "id INT, name STRING, tier INT", upserts)
	s.push("customers", `{"id":2,"name":"Bo","tier":3}`)
	s.want("SELECT * FROM everything", `[1,"Ann",null] [2,"Bo",3]`)
	if s.want("SELECT * FROM names", `["Ann"] ["Bo"]`); s.status("names").Builds != 1 {
		t.Error("a column that the view does not read had it built again")
	}
	s.define("customers", "id INT, tier INT", upserts)
	s.wantError("SELECT * FROM names", `in materialized view "names": `)
	s.define("customers", "id INT, name STRING, tier INT", upserts)
	s.want("SELECT * FROM names", `[null] [null]`)

	s.check(s.server.DeleteTable(t.Context(), "customers"))
	s.wantError("SELECT * FROM names", `there is no table "customers"`)
	s.kill()
	s.wantError("SELECT * FROM names", `there is no table "customers"`)
	s.define("customers", "id INT, name STRING, tier INT", upserts)
	s.push("customers", `{"id":3,"name":"Cy"}`)
	s.want("SELECT * FROM names", `["Cy"]`)
}

func TestAViewThatOutgrowsItsMemoryHarmsNothingElse(t *testing.T) {
	s := startWithOrders(t, 1<<20)
	s.run(totals)
	s.push("orders", orders(0, 900, 1)...)
	s.want("SELECT sum(spent) FROM totals", "[900]")
	const pairs = "CREATE OR REPLACE MATERIALIZED VIEW pairs AS SELECT a.id, b.id AS other FROM orders a JOIN orders b ON a.customer = b.customer"
	s.run(pairs)
	s.wantError("SELECT count(*) FROM pairs", "raise --view-memory")
	if status := s.status("pairs"); status.State != materialized.Failed || status.Bytes != 0 {
		t.Errorf("status %+v", status)
	}
	s.push("orders", orders(0, 900, 2)...)
	s.want("SELECT sum(spent) FROM totals", "[1800]")
	must(s.table("orders").Purge(t.Context(), true))
	s.run(pairs + " WHERE a.id < 2")
	s.want("SELECT count(*) FROM pairs", "[600]")
}

func TestReadersSeeWholeStatesThatNeverGoBack(t *testing.T) {
	s := startWithOrders(t, 0)
	s.push("orders", orders(0, 60, 0)...)
	s.run("CREATE MATERIALIZED VIEW v AS SELECT id, sum(amount) AS amount FROM orders GROUP BY id")
	const last = 60
	var readers sync.WaitGroup
	defer readers.Wait()
	for range 2 {
		readers.Go(func() {
			for seen := 0; seen < last && !t.Failed(); time.Sleep(time.Millisecond) {
				rows, failure := s.askWith("SELECT count(*), min(amount), max(amount) FROM v", "")
				var count, least, most int
				if _, err := fmt.Sscanf(strings.Join(rows, ""), "[%d,%d,%d]", &count, &least, &most); err != nil || count != 60 || least != most || least < seen {
					t.Errorf("after %d came %v %s", seen, rows, failure)
				}
				seen = least
			}
		})
	}
	for amount := 1; amount <= last; amount++ {
		if s.push("orders", orders(0, 60, amount)...); amount%10 == 0 {
			s.check(s.table("orders").Seal(t.Context()))
			s.check(s.table("orders").Compact(t.Context()))
		}
	}
}

func TestAGroupThatFailsLeavesNoTraceInTheOthers(t *testing.T) {
	s := startWithOrders(t, 0)
	s.push("orders", `{"id":1,"customer":1,"amount":9223372036854775807}`, `{"id":2,"customer":1,"amount":1}`, `{"id":3,"customer":2,"amount":5}`)
	s.run("CREATE MATERIALIZED VIEW v AS SELECT customer, sumArrayLong(ARRAY[amount]) AS totals FROM orders GROUP BY customer")
	s.wantError("SELECT * FROM v", "does not fit a LONG")
	s.push("orders", deletion(1))
	s.want("SELECT * FROM v", "[1,[1]] [2,[5]]")
}
