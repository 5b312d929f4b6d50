package expr

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/gamay-db/gamay/internal/vector"
)

// BenchmarkDecimals has prices of up to 7 digits, and amounts of 24, as a token balance with 18 decimal places has.
func BenchmarkDecimals(b *testing.B) {
	const rows = 2048
	r, tb := rand.New(rand.NewPCG(1, 1)), &table{}
	column := func(name string, t vector.Type, next func() string) {
		v := vector.New(t)
		for range rows {
			if err := v.AppendParsed(next()); err != nil {
				b.Fatal(err)
			}
		}
		tb.add(name, v)
	}
	price := func() string { return fmt.Sprintf("%d.%02d", 1+r.IntN(99_999), r.IntN(100)) }
	column("price", vector.Decimal, price)
	column("tax", vector.Decimal, price)
	column("x", vector.Double, price)
	column("qty", vector.Int, func() string { return fmt.Sprint(1 + r.IntN(20)) })
	column("amount", vector.Decimal, func() string { return fmt.Sprintf("%d.%018d", r.IntN(1e6), r.Int64N(1e18)) })
	for _, text := range []string{
		"price + tax", "price * 1.19", "price * qty", "price / qty", "price > qty", "-price", "floor(price)", "roundDecimal(price, 1)",
		"CAST(price AS DECIMAL(9, 1))", "roundDecimal(x, 1)", "amount - price", "amount * price",
	} {
		b.Run(text, func(b *testing.B) { measure(b, tb, text) })
	}
}

// BenchmarkJSONMatch sets filters beside isJson, which is the cost of reading the documents once.
func BenchmarkJSONMatch(b *testing.B) {
	const rows = 2048
	docs, tb := vector.New(vector.JSON), &table{}
	for i := range rows {
		docs.AppendText(fmt.Sprintf(`{"id":%d,"status":"paid","to":{"city":"Lyon","zip":"69001"},`+
			`"items":[{"sku":"A%d","qty":1,"price":19.9},{"sku":"B%d","qty":3,"price":5.5}]}`, i, i%7, i%11))
	}
	tb.add("doc", docs)
	for name, text := range map[string]string{
		"isJson":       "isJson(doc)",
		"three paths":  `JSON_MATCH(doc, '"$.status" = ''paid'' AND "$.to.city" = ''Lyon'' AND "$.id" > 1000')`,
		"same element": `JSON_MATCH(doc, '"$.items[*].sku" = ''B3'' AND "$.items[*].qty" > 2')`,
	} {
		b.Run(name, func(b *testing.B) { measure(b, tb, text) })
	}
}

func measure(b *testing.B, tb *table, text string) {
	ev := NewEvaluator(tb.mustBind(b, text))
	for b.Loop() {
		ev.Eval(&tb.batch)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*tb.batch.Rows), "ns/row")
}
