package quickstart

import (
	"encoding/json"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
)

func readExample(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile("../../" + path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// checkExamples holds the queries in examples/ to what the shop itself knows.
func checkExamples(t *testing.T, s *shop, api http.Handler) {
	t.Helper()
	ordersOf := map[int64][]order{}
	for _, id := range slices.Sorted(maps.Keys(s.orders)) {
		o := s.orders[id]
		ordersOf[o.CustomerID] = append(ordersOf[o.CustomerID], o)
	}

	var joined [][]any
	for _, c := range s.customers {
		if len(ordersOf[c.ID]) == 0 {
			joined = append(joined, []any{c.ID, c.Account, nil, nil, nil})
		}
		for _, o := range ordersOf[c.ID] {
			joined = append(joined, []any{c.ID, c.Account, o.ID, o.Status, o.Amount})
		}
	}
	checkRows(t, api, readExample(t, "examples/orders-by-customer.sql"), joined, func(row []any) []any { return row })

	checkRows(t, api, readExample(t, "examples/customers-with-orders.sql"), s.customers,
		func(c customer) []any { return []any{c.ID, c.Account, orderList(ordersOf[c.ID])} })

	checkTable(t, api, "SELECT * FROM customer_orders", s.customers,
		func(c customer) []any { return []any{c.ID, c.Account, orderList(ordersOf[c.ID])} })
	checkTable(t, api, "SELECT * FROM customer_totals", s.customers, func(c customer) []any {
		var spent cents
		for _, o := range ordersOf[c.ID] {
			spent += o.Amount
		}
		return []any{c.ID, c.Account, len(ordersOf[c.ID]), spent}
	})
}

// An orderList is expected as a cell of type JSON, which is a string that holds the text.
type orderList []order

func (want orderList) equals(cell json.RawMessage) bool {
	var text string
	var got []map[string]json.RawMessage
	if json.Unmarshal(cell, &text) != nil || json.Unmarshal([]byte(text), &got) != nil || got == nil {
		return false
	}
	return slices.EqualFunc(got, want, func(got map[string]json.RawMessage, o order) bool {
		return sameValue(got["id"], o.ID) && sameValue(got["status"], o.Status) && sameValue(got["amount"], o.Amount)
	})
}

func TestTheManualShowsTheExamplesAsTheyAre(t *testing.T) {
	for name, page := range map[string]string{
		"orders-by-customer": "docs/sql.md", "customers-with-orders": "docs/sql.md",
		"customer-totals": "docs/views.md", "customer-orders": "docs/views.md",
	} {
		if !strings.Contains(readExample(t, page), readExample(t, "examples/"+name+".sql")) {
			t.Errorf("%s does not show examples/%s.sql", page, name)
		}
	}
}
