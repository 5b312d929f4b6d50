package delta_test

import (
	"fmt"
	"strings"
	"testing"
)

// Each round replaces one huge row, and leaves a few small ones beside it that stay.
func TestReplacedRowsAreFreedByTheirSizeNotTheirNumber(t *testing.T) {
	s := startWithOrders(t, 0)
	s.run("CREATE MATERIALIZED VIEW v AS SELECT customer, note FROM orders")
	const huge, rounds = 256 << 10, 40
	for round := range rounds {
		rows := []string{fmt.Sprintf(`{"id":0,"customer":0,"note":"%s%02d"}`, strings.Repeat("x", huge-2), round)}
		for id := 3*round + 1; id < 3*round+3; id++ {
			rows = append(rows, fmt.Sprintf(`{"id":%d,"customer":%[1]d}`, id))
		}
		s.push("orders", rows...)
		s.want("SELECT length(note) FROM v WHERE customer = 0", fmt.Sprintf("[%d]", huge))
	}
	s.want("SELECT count(*) FROM v", fmt.Sprintf("[%d]", 2*rounds+1))
	if bytes := s.status("v").Bytes; bytes > 12*huge {
		t.Errorf("the view holds %d times its one large row", bytes/huge)
	}
}

func TestAViewGivesMemoryBackAsItsTablesShrink(t *testing.T) {
	s := startWithOrders(t, 0)
	const rows, step = 20_000, 1000
	s.run("CREATE MATERIALIZED VIEW v AS SELECT id, min(amount) AS least, max(amount) AS most FROM orders GROUP BY id")
	s.push("orders", orders(0, rows, 1)...)
	s.want("SELECT count(*) FROM v", fmt.Sprintf("[%d]", rows))
	full := s.status("v").Bytes
	for left := rows - step; left > 0; left -= step {
		var deletions []string
		for id := range step {
			deletions = append(deletions, deletion(left+id))
		}
		s.push("orders", deletions...)
		s.want("SELECT count(*) FROM v", fmt.Sprintf("[%d]", left))
	}
	if status := s.status("v"); status.Bytes > full/3 || status.Builds > 3 {
		t.Errorf("from %d bytes, a twentieth of the rows leaves %+v", full, status)
	}
}

func TestAnUpdateOfColumnsThatAViewDoesNotReadStopsAtTheScan(t *testing.T) {
	s := startWithOrders(t, 0)
	s.define("customers", "id INT, name STRING, visits INT", upserts)
	s.push("orders", orders(0, 30, 1)...)
	s.push("customers", `{"id":1,"name":"Ann","visits":0}`)
	for _, query := range []string{
		"SELECT o.id, c.name FROM orders o JOIN customers c ON c.id = o.customer",
		"SELECT array_agg(name) AS names FROM customers",
	} {
		s.run("CREATE OR REPLACE MATERIALIZED VIEW v AS " + query)
		s.run("SELECT * FROM v")
		view := s.server.MaterializedViews().View("v")
		before := view.Latest()
		s.push("customers", fmt.Sprintf(`{"id":1,"name":"Ann","visits":%d}`, len(query)))
		if s.run("SELECT * FROM v"); view.Latest() != before || s.status("v").Changes != 2 {
			t.Errorf("%s: the answer was written again: %+v", query, s.status("v"))
		}
	}
}

func TestACollectionIsHeldToTheBoundWhileItIsWritten(t *testing.T) {
	s := startWithOrders(t, 2<<20)
	s.push("orders", orders(0, 450, 1)...)
	s.run("CREATE MATERIALIZED VIEW v AS SELECT listagg('x', '" + strings.Repeat("-", 1000) + "') AS line FROM orders a JOIN orders b USING (customer)")
	_, failure := s.ask("SELECT count(*) FROM v")
	_, size, _ := strings.Cut(failure, "ran out of memory at ")
	var mebibytes float64
	if _, err := fmt.Sscan(size, &mebibytes); err != nil || mebibytes > 16 {
		t.Errorf("got the error %q", failure)
	}
}
