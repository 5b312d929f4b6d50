package function

import (
	"bytes"
	"errors"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

var _ = declare(Patterns,
	&Scalar{
		Name: sql.OpLike, AnyElement: true,
		Doc: "`s [NOT] LIKE pattern [ESCAPE c]`, case-sensitive. `%` matches any text and `_` one character. " +
			"The escape, a backslash unless given, makes the next `%`, `_` or escape literal.",
		Example: Example{"'50% off' LIKE '__!% %' ESCAPE '!'", "true"},
		Forms:   []Form{likeForm(false)},
	},
	&Scalar{
		Name: sql.OpILike, AnyElement: true,
		Doc:     "`s [NOT] ILIKE pattern [ESCAPE c]`: LIKE in any letter case.",
		Example: Example{"'Gamay' ILIKE 'gam%'", "true"},
		Forms:   []Form{likeForm(true)},
	},
)

var errEscape = errors.New("the escape must be one character, or empty for none")

func likeForm(anyCase bool) Form {
	return Form{
		Params: []Param{text("s"), setting("pattern"), setting("escape").orText(`\`)},
		Result: vector.Bool,
		Prepare: func(settings []vector.Value) (Kernel, error) {
			pattern, err := parseLike(settings[1].Text, settings[2].Text)
			if err != nil {
				return nil, err
			}
			if !anyCase && !pattern.hasAnyOne {
				return pattern.literalKernel(), nil
			}
			re, err := pattern.regexp(anyCase)
			if err != nil {
				return nil, err
			}
			return testTexts(re.MatchString), nil
		},
	}
}

// testTexts returns a kernel that applies a test to its first argument.
func testTexts(test func(string) bool) Kernel {
	return func(f *Frame) {
		texts, out := f.Args[0], f.Ints()
		for i := range out {
			out[i] = Bit(f.wanted(i) && test(texts.Text(i)))
		}
	}
}

// A likePattern is literal pieces with a wildcard, '%' or '_', between each two.
type likePattern struct {
	pieces    []string
	wildcards []rune
	hasAnyOne bool
}

func parseLike(pattern, escape string) (likePattern, error) {
	var p likePattern
	if utf8.RuneCountInString(escape) > 1 {
		return p, errEscape
	}
	var piece strings.Builder
	for pattern != "" {
		rest, escaped := strings.CutPrefix(pattern, escape)
		escaped = escaped && escape != "" && rest != "" && (rest[0] == '%' || rest[0] == '_' || strings.HasPrefix(rest, escape))
		if escaped {
			pattern = rest
		}
		r, size := utf8.DecodeRuneInString(pattern)
		if !escaped && (r == '%' || r == '_') {
			p.pieces, p.wildcards, p.hasAnyOne = append(p.pieces, piece.String()), append(p.wildcards, r), p.hasAnyOne || r == '_'
			piece.Reset()
		} else {
			piece.WriteString(pattern[:size])
		}
		pattern = pattern[size:]
	}
	p.pieces = append(p.pieces, piece.String())
	return p, nil
}

// regexp serves any pattern, and is the plain twin of literalKernel.
func (p likePattern) regexp(anyCase bool) (*regexp.Regexp, error) {
	var source strings.Builder
	source.WriteString("(?s)^" + regexp.QuoteMeta(p.pieces[0]))
	for i, wildcard := range p.wildcards {
		source.WriteByte('.')
		if wildcard == '%' {
			source.WriteByte('*')
		}
		source.WriteString(regexp.QuoteMeta(p.pieces[i+1]))
	}
	return compileRegexp(source.String()+"$", anyCase)
}

// literalKernel serves a pattern whose only wildcard is '%'.
func (p likePattern) literalKernel() Kernel {
	if len(p.pieces) == 3 && p.pieces[0] == "" && p.pieces[1] != "" && p.pieces[2] == "" {
		return containsKernel([]byte(p.pieces[1]))
	}
	return testTexts(p.literalMatcher())
}

// containsKernel searches the batch's text as one string, which costs a call for each match rather than for each row.
func containsKernel(part []byte) Kernel {
	return func(f *Frame) {
		out, offsets := f.Ints(), f.Args[0].Offsets
		data := f.Args[0].Data[:offsets[len(out)]]
		clear(out)
		for row := 0; row < len(out); row++ {
			found := bytes.Index(data[offsets[row]:], part)
			if found < 0 {
				return
			}
			start := int(offsets[row]) + found
			for int(offsets[row+1]) <= start {
				row++
			}
			// If this match runs into the next row, so would any later one in this row.
			out[row] = Bit(start+len(part) <= int(offsets[row+1]))
		}
	}
}

func (p likePattern) literalMatcher() func(string) bool {
	first, last := p.pieces[0], p.pieces[len(p.pieces)-1]
	if len(p.pieces) == 1 {
		return func(s string) bool { return s == first }
	}
	middle := p.pieces[1 : len(p.pieces)-1]
	switch {
	case len(middle) == 0 && last == "":
		return func(s string) bool { return strings.HasPrefix(s, first) }
	case len(middle) == 0 && first == "":
		return func(s string) bool { return strings.HasSuffix(s, last) }
	}
	return func(s string) bool {
		s, ok := strings.CutPrefix(s, first)
		for i := 0; ok && i < len(middle); i++ {
			_, s, ok = strings.Cut(s, middle[i])
		}
		return ok && strings.HasSuffix(s, last)
	}
}
