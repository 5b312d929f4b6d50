package sql

import "iter"

// Tokens yields the place of each token in any text, without its comments. A quote or a comment that is never closed
// is one token that reaches to the end.
func Tokens(text string) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		for t := scan(text, 0); t.kind != endToken && yield(t.span); {
			t = scan(text, t.span.To)
		}
	}
}
