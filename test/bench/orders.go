package main

import (
	"strconv"
	"time"
)

const (
	ordersPerCustomer = 10
	products          = 10_000
	campaigns         = 2_000
	year              = 365 * 24 * time.Hour // the orders span it, however many they are
	referencePrefix   = "R-"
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
		"leave at door #", "ring twice #", "call first #", "gift wrap #", "fragile #", "side gate #", "weekday only #", "no invoice #",
		"parcel locker #", "front desk #", "after five #", "keep upright #", "reorder #", "bulk #", "express #", "sample #",
	}
	platforms = []string{"android", "ios", "windows", "macos", "linux"}
	tags      = []string{"new", "sale", "bundle", "member", "referral", "preorder", "business", "review"}
)

type order struct {
	id                       int64
	customer, product        int32
	status, country, channel string
	quantity                 int32
	amount, discount         int // in cents; a discount of 0 stands for NULL
	createdAt                time.Time
	remark                   string
	ticket                   uint32 // ends the note
	reference                uint64 // as good as unique, and in no order
	attributes               dice   // what the document is made from
	version                  uint8
	deleted                  bool
}

func (h *history) customers() int32 { return int32(h.rows / ordersPerCustomer) }

// order computes one version of an order from its id alone, so that no table has to be held in memory.
func (h *history) order(id int64, version uint8) order {
	random, changing := newDice(1, uint64(id)), newDice(2, uint64(id)<<8|uint64(version))
	o := order{
		id: id, version: version,
		customer:   1 + int32(random.below(int(h.customers()))),
		product:    1 + int32(random.skewed(products)),
		status:     statuses[changing.skewed(len(statuses))],
		country:    countries[random.skewed(len(countries))],
		channel:    channels[random.skewed(len(channels))],
		quantity:   1 + int32(changing.skewed(10)),
		createdAt:  opening.Add(year / time.Duration(h.inserts) * time.Duration(id-1)),
		remark:     remarks[random.below(len(remarks))],
		ticket:     uint32(random.next()),
		reference:  random.next() >> 13,
		attributes: dice(random.next()),
	}
	if random.below(10) < 3 {
		o.discount = 1 + random.below(2500)
	}
	price, shipping := 199+int(o.product)*7919%20000, changing.below(1500)
	o.amount = price*int(o.quantity) + shipping
	return o
}

func (o order) write(l *line) {
	l.integer("id", o.id)
	l.integer("customer_id", int64(o.customer))
	l.integer("product_id", int64(o.product))
	l.text("status", o.status)
	l.text("country", o.country)
	l.text("channel", o.channel)
	l.integer("quantity", int64(o.quantity))
	l.money("amount", o.amount)
	l.money("discount", o.discount)
	l.time("created_at", o.createdAt)
	l.coded("note", o.remark, uint64(o.ticket))
	l.coded("reference", referencePrefix, o.reference)
	l.document("attributes", appendAttributes(make([]byte, 0, 160), o.attributes))
	l.integer("version", int64(o.version))
	l.boolean("deleted", o.deleted)
}

// appendAttributes makes a document with a nested object, a member that is often missing, and an array:
//
//	{"device":{"os":"ios","release":17},"campaign":"c412","grams":1830,"tags":["sale","member"]}
func appendAttributes(dst []byte, random dice) []byte {
	dst = append(append(dst, `{"device":{"os":"`...), platforms[random.skewed(len(platforms))]...)
	dst = append(strconv.AppendInt(append(dst, `","release":`...), int64(20-random.skewed(12)), 10), '}')
	if random.below(10) < 4 {
		dst = append(strconv.AppendInt(append(dst, `,"campaign":"c`...), int64(random.skewed(campaigns)), 10), '"')
	}
	dst = strconv.AppendInt(append(dst, `,"grams":`...), int64(50+random.skewed(20_000)), 10)
	dst = append(dst, `,"tags":[`...)
	first := random.skewed(len(tags))
	for i := range random.below(4) {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(append(append(dst, '"'), tags[(first+3*i)%len(tags)]...), '"')
	}
	return append(dst, "]}"...)
}
