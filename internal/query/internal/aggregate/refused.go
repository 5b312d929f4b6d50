package aggregate

func init() {
	refuse("it returns or reads a sketch in the byte format of a Java library",
		"distinctCountRawHLL", "distinctCountRawHLLMV", "distinctCountRawHLLPlus", "distinctCountRawHLLPlusMV", "distinctCountRawULL",
		"distinctCountRawThetaSketch", "distinctCountRawCPCSketch", "distinctCountTupleSketch", "distinctCountRawIntegerSumTupleSketch",
		"sumValuesIntegerSumTupleSketch", "avgValueIntegerSumTupleSketch", "fastHLL", "percentileRawEst", "percentileRawEstMV",
		"percentileRawTDigest", "percentileRawTDigestMV", "percentileRawKLL", "percentileRawKLLMV", "frequentStringsSketch",
		"frequentLongsSketch", "idSet")
	refuse("write the steps with joins or window functions",
		"funnelCount", "funnelMaxStep", "funnelCompleteCount", "funnelMatchStep", "funnelStepDurationStats")
}

// refuse declares functions of Pinot's that are not served, so that the error can say why.
func refuse(reason string, names ...string) {
	for _, name := range names {
		register(Function{Name: name, Refusal: reason})
	}
}
