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
		b.Run(text, func(b *testing.B) {
			ev := NewEvaluator(tb.mustBind(b, text))
			for b.Loop() {
				ev.Eval(&tb.batch)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
		})
	}
}
