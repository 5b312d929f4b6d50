// Package convert turns a table's records into the JSON messages that the decoder reads: first out of the stream's
// format, then flattened and unnested.
//
// A table of JSON messages without complexTypeConfig has no [Stage], and pays nothing. A record that cannot be
// converted is rejected alone, unless the failure is [Unavailable].
//
// Start with convert.go. format.go has the decoder classes.
package convert
