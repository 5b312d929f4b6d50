package quickstart

import (
	"maps"
	"testing"
	"time"
)

type rowKey struct {
	table *relation
	id    int64
}

func byKey(rows []row) map[rowKey]row {
	keyed := map[rowKey]row{}
	for _, r := range rows {
		keyed[rowKey{r.relation(), r.key()}] = r
	}
	return keyed
}

func TestShopReportsEveryChangeAndStaysBounded(t *testing.T) {
	start := time.Unix(1_700_000_000, 0)
	s := newShop(shopSeed, start)
	replica := byKey(s.snapshot())
	seen := map[string]bool{}
	for now := start; now.Sub(start) < 2*time.Hour; now = now.Add(tick) {
		for _, c := range s.step(now) {
			key := rowKey{c.row.relation(), c.row.key()}
			if _, exists := replica[key]; exists == (c.op == opCreate) {
				t.Fatalf("%s of %s %d, which exists: %v", c.op, key.table.name, key.id, exists)
			}
			if replica[key] = c.row; c.op == opDelete {
				delete(replica, key)
			}
			seen[key.table.name+" "+string(c.op)] = true
		}
		if len(s.orders) > maxOrders || len(s.customers) > maxCustomers || len(s.open) > busyOrders+1 {
			t.Fatalf("%d orders, %d of them open, and %d customers", len(s.orders), len(s.open), len(s.customers))
		}
	}
	if !maps.Equal(replica, byKey(s.snapshot())) {
		t.Error("the snapshot and the changes since do not add up to the shop")
	}
	for _, want := range []string{"orders c", "orders u", "orders d", "customers c", "customers u", "customers d", "products u"} {
		if !seen[want] {
			t.Errorf("no change of the kind %q", want)
		}
	}
}
