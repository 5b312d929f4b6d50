package quickstart

import (
	"encoding/json"
	"log/slog"
	"maps"
	"math/big"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/gamay-db/gamay/internal/broker"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/server"
	"github.com/gamay-db/gamay/internal/vfs"
	"github.com/gamay-db/gamay/internal/web"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestTablesEqualTheShop(t *testing.T) {
	demo, err := Start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(demo.Close)
	api := follow(t, demo)
	checkTables(t, demo.shop, api)

	room, lastCustomer := maxCustomers-len(demo.shop.customers), demo.shop.lastCustomer
	if err := demo.trade(t.Context(), time.Now(), 3000); err != nil {
		t.Fatal(err)
	}
	if signUps := int(demo.shop.lastCustomer - lastCustomer); signUps <= room {
		t.Fatal("no account was closed, so no delete is tried")
	}
	checkTables(t, demo.shop, api)

	t.Run("made after the topics were compacted", func(t *testing.T) {
		demo.cluster.Compact()
		checkTables(t, demo.shop, follow(t, demo))
	})
}

// follow starts a server that has the demo's tables, and returns its routes.
func follow(t *testing.T, demo *Demo) http.Handler {
	t.Helper()
	log := slog.New(slog.DiscardHandler)
	tables, err := server.Open(vfs.OS, t.TempDir(), ingest.Options{}, log)
	if err != nil {
		t.Fatal(err)
	}
	api := web.Prepare(web.Options{}, log)
	api.Open(tables, broker.New(tables, tables, broker.Settings{}, log), web.Limits{}, web.Identity{})
	t.Cleanup(func() {
		if err := tables.Close(); err != nil {
			t.Error(err)
		}
	})
	if err := demo.CreateTables(t.Context(), api); err != nil {
		t.Fatal(err)
	}
	if err := CreateViews(t.Context(), api); err != nil {
		t.Fatal(err)
	}
	return api
}

// checkTables compares every column of every row with the shop's own, which has not been through JSON or Kafka.
func checkTables(t *testing.T, s *shop, api http.Handler) {
	t.Helper()
	checkTable(t, api, "SELECT id, account, country, tier, CAST(created_at AS LONG) FROM customers", s.customers,
		func(c customer) []any { return []any{c.ID, c.Account, c.Country, c.Tier, c.CreatedAt} })
	checkTable(t, api, "SELECT id, name, category, price, material, jsonExtractScalar(attributes, '$.material', 'STRING'), "+
		"changed_at IS NOT NULL FROM products", s.products,
		func(p product) []any {
			material := strings.Fields(p.Name)[0]
			return []any{p.ID, p.Name, p.Category, p.Price, material, material, true}
		})
	var byID []order
	for _, id := range slices.Sorted(maps.Keys(s.orders)) {
		byID = append(byID, s.orders[id])
	}
	checkTable(t, api, "SELECT id, customer_id, product_id, status, country, coupon, quantity, amount, "+
		"CAST(created_at AS LONG), CAST(updated_at AS LONG) FROM orders", byID,
		func(o order) []any {
			return []any{o.ID, o.CustomerID, o.ProductID, o.Status, o.Country, o.Coupon, o.Quantity, o.Amount, o.CreatedAt, o.UpdatedAt}
		})
	checkExamples(t, s, api)
}

func checkTable[Row any](t *testing.T, api http.Handler, sql string, want []Row, cells func(Row) []any) {
	t.Helper()
	checkRows(t, api, sql+" ORDER BY id", want, cells)
}

func checkRows[Row any](t *testing.T, api http.Handler, sql string, want []Row, cells func(Row) []any) {
	t.Helper()
	got, err := queryCaughtUp(t.Context(), api, sql)
	if err != nil {
		t.Fatal(err)
	}
	if len(got) != len(want) {
		t.Fatalf("%s: %d rows, want %d", sql, len(got), len(want))
	}
	for i, row := range want {
		if !slices.EqualFunc(got[i], cells(row), sameValue) {
			t.Fatalf("%s: got %s, want %v", sql, got[i], cells(row))
		}
	}
}

func sameValue(got json.RawMessage, want any) bool {
	if orders, ok := want.(orderList); ok {
		return orders.equals(got)
	}
	if money, ok := want.(cents); ok {
		number, ok := new(big.Rat).SetString(strings.Trim(string(got), `"`))
		return ok && number.Cmp(big.NewRat(int64(money), 100)) == 0
	}
	text, err := json.Marshal(want)
	return err == nil && string(text) == string(got)
}
