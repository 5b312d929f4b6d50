package aggregate

import "math"

// A wide number is the unevaluated sum of two doubles, which has about 106 bits.
type wide struct{ high, low float64 }

// wideSum returns a + b without rounding.
func wideSum(a, b float64) wide {
	sum := a + b
	taken := sum - a
	return wide{sum, (a - (sum - taken)) + (b - taken)}
}

func (a wide) plus(b wide) wide {
	sum := wideSum(a.high, b.high)
	return wideSum(sum.high, sum.low+(a.low+b.low))
}

// accumulate is a cheaper plus for a long run of additions. It lets the low part grow, by a rounding error a step.
func (a *wide) accumulate(b wide) {
	sum := wideSum(a.high, b.high)
	a.high, a.low = sum.high, a.low+(sum.low+b.low)
}

func (a wide) minus(b wide) wide { return a.plus(wide{-b.high, -b.low}) }

func (a wide) times(b wide) wide {
	product := float64(a.high * b.high) // the conversion keeps the compiler from fusing it with a later addition
	return wide{product, math.FMA(a.high, b.high, -product) + (a.high*b.low + a.low*b.high)}
}

func (a wide) scaled(by float64) wide { return a.times(wide{high: by}) }

// over returns a / b, rounded once.
func (a wide) over(b wide) float64 {
	guess := a.float() / b.float()
	return guess + a.minus(b.scaled(guess)).float()/b.float()
}

func (a wide) float() float64 { return a.high + a.low }
