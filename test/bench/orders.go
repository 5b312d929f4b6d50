package main

import (
	"cmp"
	"database/sql/driver"
	"iter"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"
)

const (
	seed              = 20250101
	ordersPerCustomer = 10
	products          = 10_000
	year              = 365 * 24 * time.Hour // the orders span it, however many they are
	scatter           = 0x9e3779b97f4a7c15   // neighbouring ids must not start from neighbouring random states
)

var (
	opening   = time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC)
	statuses  = []string{"DELIVERED", "SHIPPED", "PAID", "PLACED", "RETURNED", "CANCELLED"}
	channels  = []string{"web", "app", "store", "phone"}
	countries = []string{
		"US", "DE", "GB", "FR", "JP", "CA", "BR", "IN", "AU", "NL", "SE", "ES", "IT", "MX", "KR",
		"PL", "CH", "BE", "AT", "NO", "DK", "FI", "IE", "PT", "NZ", "SG", "ZA", "AR", "CL", "CZ",
	}
	remarks = []string{
		"leave at door", "ring twice", "call first", "gift wrap", "fragile", "side gate", "weekday only", "no invoice",
		"parcel locker", "front desk", "after five", "keep upright", "reorder", "bulk", "express", "sample",
	}
)

type order struct {
	id                       int64
	customer, product        int32
	status, country, channel string
	quantity                 int32
	amount                   float64
	discount                 float64 // 0 stands for NULL
	createdAt                time.Time
	note                     string
}

// A history is the life of an orders table: ids 1 to rows are inserted in order, and a random fifth of them are
// updated once, each at a random later moment.
type history struct {
	rows    int64
	updates []update // in the order in which they happen
}

// An update changes order id just after the insert of order after.
type update struct{ id, after int64 }

func newHistory(rows int64) *history {
	random := rand.New(rand.NewPCG(seed, 0))
	h := &history{rows: rows}
	for id := int64(1); id <= rows; id++ {
		remaining, wanted := rows-id+1, rows/5-int64(len(h.updates))
		if random.Int64N(remaining) < wanted {
			h.updates = append(h.updates, update{id, id + random.Int64N(remaining)})
		}
	}
	slices.SortFunc(h.updates, func(a, b update) int { return cmp.Or(cmp.Compare(a.after, b.after), cmp.Compare(a.id, b.id)) })
	return h
}

func (h *history) customers() int32 { return int32(h.rows / ordersPerCustomer) }

// changes yields every version of every order, as they happened.
func (h *history) changes() iter.Seq[order] {
	return func(yield func(order) bool) {
		updates := h.updates
		for id := int64(1); id <= h.rows; id++ {
			if !yield(h.order(id, false)) {
				return
			}
			for ; len(updates) > 0 && updates[0].after == id; updates = updates[1:] {
				if !yield(h.order(updates[0].id, true)) {
					return
				}
			}
		}
	}
}

// final yields the last version of every order, by id.
func (h *history) final() iter.Seq[order] {
	return func(yield func(order) bool) {
		updated := make([]bool, h.rows+1)
		for _, u := range h.updates {
			updated[u.id] = true
		}
		for id := int64(1); id <= h.rows; id++ {
			if !yield(h.order(id, updated[id])) {
				return
			}
		}
	}
}

// order computes one version of an order from its id alone, so that no table has to be held in memory.
func (h *history) order(id int64, updated bool) order {
	random := rand.New(rand.NewPCG(uint64(id)*scatter, seed))
	skewed := func(n int) int { return min(random.IntN(n), random.IntN(n)) }

	o := order{
		id:        id,
		customer:  1 + random.Int32N(h.customers()),
		product:   1 + int32(skewed(products)),
		status:    statuses[skewed(len(statuses))],
		country:   countries[skewed(len(countries))],
		channel:   channels[skewed(len(channels))],
		quantity:  1 + int32(skewed(10)),
		createdAt: opening.Add(year / time.Duration(h.rows) * time.Duration(id-1)).Truncate(time.Millisecond),
		note:      remarks[random.IntN(len(remarks))] + " #" + strconv.FormatUint(uint64(random.Uint32()), 36),
	}
	if random.IntN(10) < 3 {
		o.discount = float64(1+random.IntN(2500)) / 100
	}
	if updated {
		o.status, o.quantity = statuses[skewed(len(statuses))], 1+int32(skewed(10))
	}
	priceCents, shippingCents := 199+int(o.product)*7919%20000, random.IntN(1500)
	o.amount = float64(priceCents*int(o.quantity)+shippingCents) / 100
	return o
}

// appendJSON appends the order as one line. None of its text needs escaping.
func (o order) appendJSON(dst []byte) []byte {
	dst = strconv.AppendInt(append(dst, `{"id":`...), o.id, 10)
	dst = strconv.AppendInt(append(dst, `,"customer_id":`...), int64(o.customer), 10)
	dst = strconv.AppendInt(append(dst, `,"product_id":`...), int64(o.product), 10)
	dst = append(append(dst, `,"status":"`...), o.status...)
	dst = append(append(dst, `","country":"`...), o.country...)
	dst = append(append(dst, `","channel":"`...), o.channel...)
	dst = strconv.AppendInt(append(dst, `","quantity":`...), int64(o.quantity), 10)
	dst = strconv.AppendFloat(append(dst, `,"amount":`...), o.amount, 'f', -1, 64)
	if o.discount == 0 {
		dst = append(dst, `,"discount":null`...)
	} else {
		dst = strconv.AppendFloat(append(dst, `,"discount":`...), o.discount, 'f', -1, 64)
	}
	dst = strconv.AppendInt(append(dst, `,"created_at":`...), o.createdAt.UnixMilli(), 10)
	dst = append(append(dst, `,"note":"`...), o.note...)
	return append(dst, "\"}\n"...)
}

func (o order) values() []driver.Value {
	var discount driver.Value
	if o.discount != 0 {
		discount = o.discount
	}
	return []driver.Value{o.id, o.customer, o.product, o.status, o.country, o.channel, o.quantity, o.amount, discount, o.createdAt, o.note}
}
