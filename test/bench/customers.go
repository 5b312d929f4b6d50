package main

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"time"
)

// Every fifth customer moves and changes tier after all have signed up.
const updatedEvery = 5

var (
	tiers      = []string{"basic", "plus", "gold", "platinum"}
	givenNames = []string{"Ada", "Bo", "Chen", "Dev", "Eli", "Fay", "Gus", "Hana", "Ivo", "Jun", "Kai", "Lea"}
	categories = []string{"books", "garden", "toys", "kitchen", "audio", "sport", "office", "beauty", "tools", "pets", "food", "games"}
)

type customer struct {
	id                         int32
	name, email, country, tier string
	signedUpAt                 time.Time
}

func emailOf(id int32) string { return fmt.Sprintf("customer%d@example.com", id) }

func (h *history) customer(id int32, updated bool) customer {
	random := rand.New(rand.NewPCG(uint64(id)*scatter, seed+1))
	skewed := func(n int) int { return min(random.IntN(n), random.IntN(n)) }
	c := customer{
		id: id, email: emailOf(id),
		name:    fmt.Sprintf("%s %c%x", givenNames[random.IntN(len(givenNames))], 'A'+random.IntN(26), random.IntN(1<<24)),
		country: countries[skewed(len(countries))], tier: tiers[skewed(len(tiers))],
		signedUpAt: opening.Add(-year / time.Duration(h.customers()) * time.Duration(h.customers()-id)).Truncate(time.Millisecond),
	}
	if updated {
		c.country, c.tier = countries[skewed(len(countries))], tiers[skewed(len(tiers))]
	}
	return c
}

// customerChanges yields every version of every customer. The updates come in no order of ids.
func (h *history) customerChanges() iter.Seq[customer] {
	return func(yield func(customer) bool) {
		for id := range h.customers() {
			if !yield(h.customer(id+1, false)) {
				return
			}
		}
		for _, n := range rand.New(rand.NewPCG(seed, 1)).Perm(int(h.customers() / updatedEvery)) {
			if !yield(h.customer(int32(n+1)*updatedEvery, true)) {
				return
			}
		}
	}
}

// finalCustomers yields the last version of every customer, by id.
func (h *history) finalCustomers() iter.Seq[customer] {
	return func(yield func(customer) bool) {
		for id := int32(1); id <= h.customers(); id++ {
			if !yield(h.customer(id, id%updatedEvery == 0)) {
				return
			}
		}
	}
}

func (c customer) write(l *line) {
	l.integer("id", int64(c.id))
	l.text("name", c.name)
	l.text("email", c.email)
	l.text("country", c.country)
	l.text("tier", c.tier)
	l.time("signed_up_at", c.signedUpAt)
}

type product struct {
	id             int32
	name, category string
	cost           int // in cents
}

// catalogue yields the products, which never change.
func catalogue(yield func(product) bool) {
	random := rand.New(rand.NewPCG(seed, 2))
	for id := int32(1); id <= products; id++ {
		if !yield(product{id, fmt.Sprintf("item %05d", id), categories[random.IntN(len(categories))], 50 + random.IntN(9000)}) {
			return
		}
	}
}

func (p product) write(l *line) {
	l.integer("id", int64(p.id))
	l.text("name", p.name)
	l.text("category", p.category)
	l.money("cost", p.cost)
}
