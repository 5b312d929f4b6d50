package aggregate

import "math"

var (
	oneNumber  = []Param{double}
	twoNumbers = []Param{double.named("y"), double}
)

var _ = register(Function{
	Name: "varPop", Family: Statistics, Params: oneNumber, resolve: ofPowers(2, covariance(sumXX, sumX, 0)),
	Doc:     "The variance of a population.",
	Example: Example{"var_pop(qty)", "5.5"},
})

var _ = register(Function{
	Name: "varSamp", Aliases: []string{"variance"}, Family: Statistics, Params: oneNumber, resolve: ofPowers(2, covariance(sumXX, sumX, 1)),
	Doc:     "The variance of a sample, of two rows or more.",
	Example: Example{"var_samp(qty)", "7.333333333333333"},
})

var _ = register(Function{
	Name: "stdDevPop", Family: Statistics, Params: oneNumber, resolve: ofPowers(2, root(covariance(sumXX, sumX, 0))),
	Doc:     "The standard deviation of a population.",
	Example: Example{"stddev_pop(qty)", "2.345207879911715"},
})

var _ = register(Function{
	Name: "stdDevSamp", Aliases: []string{"stdDev"}, Family: Statistics, Params: oneNumber, resolve: ofPowers(2, root(covariance(sumXX, sumX, 1))),
	Doc:     "The standard deviation of a sample, of two rows or more.",
	Example: Example{"stddev_samp(qty)", "2.70801280154532"},
})

var _ = register(Function{
	Name: "skewness", Family: Statistics, Params: oneNumber, resolve: ofPowers(3, skewness),
	Doc:     "The skewness of a sample, of three rows or more. It is 0 if all values are equal.",
	Example: Example{"skewness(id)", "0.0"},
})

var _ = register(Function{
	Name: "kurtosis", Family: Statistics, Params: oneNumber, resolve: ofPowers(4, kurtosis),
	Doc:     "The excess kurtosis of a sample, of four rows or more. It is 0 if all values are equal.",
	Example: Example{"kurtosis(id)", "-1.2"},
})

var _ = register(Function{
	Name: "covarPop", Family: Statistics, Params: twoNumbers, resolve: ofPairs(covariance(sumXY, sumY, 0)),
	Doc:     "The covariance of a population.",
	Example: Example{"covar_pop(qty, id)", "2.25"},
})

var _ = register(Function{
	Name: "covarSamp", Family: Statistics, Params: twoNumbers, resolve: ofPairs(covariance(sumXY, sumY, 1)),
	Doc:     "The covariance of a sample, of two rows or more.",
	Example: Example{"covar_samp(qty, id)", "3.0"},
})

var _ = register(Function{
	Name: "corr", Family: Statistics, Params: twoNumbers, resolve: ofPairs(correlation),
	Doc:     "Pearson's correlation, or NULL if either argument never changes.",
	Example: Example{"corr(10 - id, id)", "-1.0"},
})

var _ = register(Function{
	Name: "regrSlope", Family: Statistics, Params: twoNumbers, resolve: ofPairs(slope),
	Doc:     "The slope of the least-squares line, or NULL if x never changes.",
	Example: Example{"regr_slope(qty, id)", "1.8"},
})

var _ = register(Function{
	Name: "regrIntercept", Family: Statistics, Params: twoNumbers, resolve: ofPairs(intercept),
	Doc:     "Where that line meets x = 0.",
	Example: Example{"regr_intercept(qty, id)", "-1.5"},
})

var _ = register(Function{
	Name: "regrR2", Family: Statistics, Params: twoNumbers, resolve: ofPairs(determination),
	Doc:     "The share of y's variance that the line explains.",
	Example: Example{"regr_r2(2 * id, id)", "1.0"},
})

// covariance is that of x with the argument whose sum is at other, less some degrees of freedom.
func covariance(product, other int, lost float64) statistic {
	return func(s summary) (float64, bool) {
		return s.comoment(product, sumX, other).over(s[0].scaled(s.count() - lost)), s.count() > lost
	}
}

func root(of statistic) statistic {
	return func(s summary) (float64, bool) {
		x, ok := of(s)
		return math.Sqrt(x), ok
	}
}

func skewness(s summary) (float64, bool) {
	n, second := s.count(), s.central(2)
	if second.float() == 0 {
		return 0, n > 2
	}
	return s.central(3).over(second) / math.Sqrt(second.float()) * n * math.Sqrt(n-1) / (n - 2), n > 2
}

func kurtosis(s summary) (float64, bool) {
	n, second := s.count(), s.central(2)
	if second.float() == 0 {
		return 0, n > 3
	}
	squared := second.times(second)
	excess := s.central(4).scaled(n).scaled(n + 1).minus(squared.scaled(3 * (n - 1)))
	return excess.scaled(n - 1).over(squared.scaled(n - 2).scaled(n - 3)), n > 3
}

// spreads returns the comoments of x with x, y with y and x with y.
func (s summary) spreads() (xx, yy, xy wide) {
	return s.comoment(sumXX, sumX, sumX), s.comoment(sumYY, sumY, sumY), s.comoment(sumXY, sumX, sumY)
}

func correlation(s summary) (float64, bool) {
	_, yy, xy := s.spreads()
	squared, ok := determination(s)
	return math.Copysign(math.Sqrt(squared), xy.float()), ok && yy.float() != 0
}

func determination(s summary) (float64, bool) {
	xx, yy, xy := s.spreads()
	if yy.float() == 0 {
		return 1, xx.float() != 0
	}
	return min(1, xy.over(xx)*xy.over(yy)), xx.float() != 0 // no product of spreads, which could overflow
}

func slope(s summary) (float64, bool) {
	xx, _, xy := s.spreads()
	return xy.over(xx), xx.float() != 0
}

func intercept(s summary) (float64, bool) {
	xx, _, xy := s.spreads()
	totalX, totalY := s[sumX].plus(s[0].scaled(s[1].high)), s[sumY].plus(s[0].scaled(s[1].low))
	return totalY.times(xx).minus(totalX.times(xy)).over(xx.scaled(s.count())), xx.float() != 0
}
