package function

import "math"

var _ = declare(Math,
	floatFunction("sin", "The sine of an angle in radians.", Example{"sin(pi() / 2)", "1.0"}, math.Sin),
	floatFunction("cos", "The cosine.", Example{"cos(0)", "1.0"}, math.Cos),
	floatFunction("tan", "The tangent.", Example{"tan(0)", "0.0"}, math.Tan),
	floatFunction("cot", "The cotangent.", Example{"cot(0)", "Infinity"}, func(x float64) float64 { return 1 / math.Tan(x) }),
	floatFunction("asin", "The arc sine, in radians.", Example{"degrees(asin(1))", "90.0"}, math.Asin),
	floatFunction("acos", "The arc cosine.", Example{"acos(1)", "0.0"}, math.Acos),
	floatFunction("atan", "The arc tangent.", Example{"degrees(atan(1))", "45.0"}, math.Atan),
	&Scalar{
		Name: "atan2", Doc: "The angle of the point (`x`, `y`).", Example: Example{"degrees(atan2(1, 0))", "90.0"},
		Forms: []Form{twoFloatsForm(math.Atan2, "y", "x")},
	},
	floatFunction("sinh", "The hyperbolic sine.", Example{"sinh(0)", "0.0"}, math.Sinh),
	floatFunction("cosh", "The hyperbolic cosine.", Example{"cosh(0)", "1.0"}, math.Cosh),
	floatFunction("tanh", "The hyperbolic tangent.", Example{"tanh(100)", "1.0"}, math.Tanh),
	floatFunction("degrees", "Radians as degrees.", Example{"degrees(pi())", "180.0"}, func(x float64) float64 { return x * (180 / math.Pi) }),
	floatFunction("radians", "Degrees as radians.", Example{"radians(180)", "3.141592653589793"}, func(x float64) float64 { return x * (math.Pi / 180) }),
	&Scalar{
		Name: "hypot", Doc: "The distance of the point (`x`, `y`) from the origin.", Example: Example{"hypot(3, 4)", "5.0"},
		Forms: []Form{twoFloatsForm(math.Hypot, "x", "y")},
	},
)
