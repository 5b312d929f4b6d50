package jsonpath

// A Tester applies one test of a Filter to values that have already been found. It serves one goroutine.
type Tester struct{ tester valueTester }

// Passes reports whether a raw value passes a filter that has a Path and is not Missing.
func (t *Tester) Passes(f *Filter, raw []byte) bool { return t.tester.passes(f, raw) }
