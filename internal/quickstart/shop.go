package quickstart

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

const (
	tick    = 50 * time.Millisecond // the shop commits at most one transaction a tick
	history = 15 * time.Minute      // how long it has been trading when the demo starts

	maxCustomers = 500
	maxOrders    = 10_000 // past this the oldest are archived, which deletes them
	busyOrders   = 1_000  // with this many open orders one moves on at every tick, faster than new ones come
)

var (
	countries  = []string{"US", "DE", "GB", "FR", "JP", "CA", "BR", "IN", "AU", "NL", "SE", "ES"}
	tiers      = []string{"standard", "plus", "premium"}
	materials  = []string{"Oak", "Walnut", "Steel", "Bamboo", "Copper"}
	nextStatus = map[string]string{"PLACED": "PAID", "PAID": "SHIPPED", "SHIPPED": "DELIVERED"}

	goods = []struct {
		name, category string
		price          cents
	}{
		{"tray", "kitchen", 2400}, {"bowl", "kitchen", 1800}, {"spice rack", "kitchen", 3500},
		{"desk lamp", "lighting", 6900}, {"pendant", "lighting", 11900}, {"lantern", "lighting", 4200},
		{"stool", "furniture", 8900}, {"shelf", "furniture", 14900}, {"desk", "furniture", 42000},
		{"planter", "garden", 3100}, {"trellis", "garden", 5400}, {"bench", "garden", 26000},
	}
	coupons = []struct {
		code    string
		percent cents
	}{{"WELCOME10", 10}, {"SPRING15", 15}, {"LOYAL20", 20}}
)

// An op is a kind of change, as Debezium spells it.
type op string

const (
	opRead   op = "r"
	opCreate op = "c"
	opUpdate op = "u"
	opDelete op = "d"
)

// A change is a row as it became or, for a delete, as it last was.
type change struct {
	op  op
	row row
}

// A shop is a small simulated database. One seed and one series of times give one series of changes.
type shop struct {
	random *rand.Rand

	customers    []customer
	products     []product
	orders       map[int64]order
	open         []int64 // orders that are not yet delivered; it may name some that are gone
	lastCustomer int64
	firstOrder   int64 // no order is older
	lastOrder    int64

	now     int64    // of the transaction under way, in milliseconds
	changes []change // of that transaction
}

// newShop returns a shop that has been trading for a while by now.
func newShop(seed uint64, now time.Time) *shop {
	opening := now.Add(-history)
	s := &shop{random: rand.New(rand.NewPCG(seed, 0)), orders: map[int64]order{}, firstOrder: 1, now: opening.UnixMilli()}
	for _, good := range goods {
		for _, material := range materials {
			attributes := fmt.Sprintf(`{"material": %q, "warranty_years": %d}`, material, 1+s.random.IntN(5))
			s.products = append(s.products, product{
				ID: int64(len(s.products) + 1), Name: material + " " + good.name, Category: good.category,
				Price: s.priceNear(good.price), Attributes: &attributes,
			})
		}
	}
	for range maxCustomers * 4 / 5 {
		s.signUp()
	}
	for at := opening; at.Before(now); at = at.Add(tick) {
		s.step(at)
	}
	return s
}

// snapshot returns every row, a table at a time.
func (s *shop) snapshot() []row {
	var rows []row
	for _, c := range s.customers {
		rows = append(rows, c)
	}
	for _, p := range s.products {
		rows = append(rows, p)
	}
	for id := s.firstOrder; id <= s.lastOrder; id++ {
		if o, ok := s.orders[id]; ok {
			rows = append(rows, o)
		}
	}
	return rows
}

// step runs one tick's transaction and returns its changes, which are lent until the next step.
func (s *shop) step(now time.Time) []change {
	s.now, s.changes = now.UnixMilli(), s.changes[:0]
	if s.chance(0.3) {
		s.placeOrder()
	}
	if s.chance(float64(len(s.open)) / busyOrders) {
		s.advanceOrder()
	}
	if s.chance(0.005) {
		s.changePrice()
	}
	if s.chance(0.01) {
		s.changeTier()
	}
	if s.chance(0.005) {
		s.signUp()
	}
	if len(s.customers) > maxCustomers {
		s.closeAccount()
	}
	for ; len(s.orders) > maxOrders; s.firstOrder++ {
		s.deleteOrder(s.firstOrder)
	}
	return s.changes
}

func (s *shop) placeOrder() {
	buyer, item := s.customers[s.random.IntN(len(s.customers))], s.products[s.skewed(len(s.products))]
	s.lastOrder++
	o := order{
		ID: s.lastOrder, CustomerID: buyer.ID, ProductID: item.ID, Status: "PLACED", Country: buyer.Country,
		Quantity: 1 + s.skewed(4), CreatedAt: s.now, UpdatedAt: s.now,
	}
	o.Amount = item.Price * cents(o.Quantity)
	if s.chance(0.2) {
		coupon := coupons[s.skewed(len(coupons))]
		o.Coupon, o.Amount = &coupon.code, o.Amount*(100-coupon.percent)/100
	}
	s.orders[o.ID] = o
	s.open = append(s.open, o.ID)
	s.record(opCreate, o)
}

// advanceOrder moves one open order on. Some are abandoned before they are paid.
func (s *shop) advanceOrder() {
	i := s.random.IntN(len(s.open))
	o, exists := s.orders[s.open[i]]
	switch {
	case !exists:
	case o.Status == "PLACED" && s.chance(0.08):
		s.deleteOrder(o.ID)
	default:
		o.Status, o.UpdatedAt = nextStatus[o.Status], s.now
		s.orders[o.ID] = o
		s.record(opUpdate, o)
		if nextStatus[o.Status] != "" {
			return
		}
	}
	s.open = slices.Delete(s.open, i, i+1)
}

func (s *shop) deleteOrder(id int64) {
	if o, exists := s.orders[id]; exists {
		delete(s.orders, id)
		s.record(opDelete, o)
	}
}

func (s *shop) changePrice() {
	i := s.random.IntN(len(s.products))
	s.products[i].Price = s.priceNear(goods[i/len(materials)].price)
	s.record(opUpdate, s.products[i])
}

func (s *shop) signUp() {
	s.lastCustomer++
	c := customer{
		ID: s.lastCustomer, Account: fmt.Sprintf("ACC-%05d", s.lastCustomer),
		Country: countries[s.skewed(len(countries))], Tier: tiers[0], CreatedAt: s.now,
	}
	s.customers = append(s.customers, c)
	s.record(opCreate, c)
}

func (s *shop) changeTier() {
	c := &s.customers[s.random.IntN(len(s.customers))]
	c.Tier = tiers[(slices.Index(tiers, c.Tier)+1)%len(tiers)]
	s.record(opUpdate, *c)
}

// closeAccount deletes a customer and, as ON DELETE CASCADE would, their orders.
func (s *shop) closeAccount() {
	i := s.random.IntN(len(s.customers))
	leaver := s.customers[i]
	s.customers = slices.Delete(s.customers, i, i+1)
	s.record(opDelete, leaver)
	for id := s.firstOrder; id <= s.lastOrder; id++ {
		if s.orders[id].CustomerID == leaver.ID {
			s.deleteOrder(id)
		}
	}
}

func (s *shop) record(kind op, r row) { s.changes = append(s.changes, change{kind, r}) }

func (s *shop) chance(p float64) bool { return s.random.Float64() < p }

// skewed returns a number below n, more often a low one.
func (s *shop) skewed(n int) int { return min(s.random.IntN(n), s.random.IntN(n)) }

// priceNear returns a price within a fifth of the list price that ends in .99.
func (s *shop) priceNear(list cents) cents {
	return list*cents(80+s.random.IntN(41))/10000*100 + 99
}
