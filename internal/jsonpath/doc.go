// Package jsonpath finds values in JSON text without building a tree, and converts them to column types.
//
// A value is always "raw": its own bytes in the document, quotes and escapes included, or nil when it is absent.
// Numbers therefore keep every digit until [AppendAs] knows the type that they are wanted in.
//
// A [Path] finds one value, for SQL's JSON functions. A [Trie] holds all the paths of a table, and its [Scanner]
// finds them in one pass. Both validate the whole document, bound its nesting, and let the last of two equal keys
// win. Functions that take a raw value trust it to be well formed.
//
// ojg parses paths and evaluates their filters, and is the oracle in tests. Wildcards, slices and descent are
// followed over the raw bytes, because a tree of Go maps would lose the order of keys and the digits of decimals.
//
// A [Filter] is the condition of JSON_MATCH, and a [Matcher] applies it with a trie for each array that it looks into.
//
// Start with skip.go, which is the grammar, then trie.go and scanner.go, whose fast path is plain.go. path.go and
// resolve.go follow one path, raw.go takes values apart, and convert.go and number.go give them types. filter.go,
// tester.go, match.go and match_compile.go are JSON_MATCH.
package jsonpath
