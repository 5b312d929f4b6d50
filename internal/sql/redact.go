package sql

import "strings"

// Redact returns a statement as it may be logged: on one line, without its comments, with '?' for each text literal,
// and cut after about most bytes. The text need not be valid SQL.
func Redact(text string, most int) string {
	var out strings.Builder
	for t, end := scan(text, 0), 0; t.kind != endToken; t, end = scan(text, t.span.To), t.span.To {
		if t.span.From > end && end > 0 {
			out.WriteByte(' ')
		}
		shown := text[t.span.From:t.span.To]
		if t.kind == stringToken || t.kind == hexToken || t.kind == invalidToken {
			shown = "'?'"
		}
		if out.Len()+len(shown) > most {
			return out.String() + "..."
		}
		out.WriteString(shown)
	}
	return out.String()
}
