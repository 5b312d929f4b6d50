package function

import (
	"errors"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"

	"github.com/gamay-db/gamay/internal/vector"
)

var _ = declare(Patterns,
	&Scalar{
		Name: "similarTo", AnyElement: true,
		Doc:     "`s [NOT] SIMILAR TO pattern [ESCAPE c]`: LIKE with a regular expression's `|`, `*`, `+`, `?`, `{m,n}`, `()` and `[]`.",
		Example: Example{"'sku-17' SIMILAR TO '(sku|id)_[0-9]+'", "true"},
		Forms:   []Form{{Params: []Param{text("s"), setting("pattern"), setting("escape").orText(`\`)}, Result: vector.Bool, Prepare: prepareSimilar}},
	},
	&Scalar{
		Name: "levenshteinDistance", Aliases: []string{"levenshtein"},
		Doc:     "The fewest characters to insert, delete or replace to turn one text into the other. Each may have 4,096 bytes.",
		Example: Example{"levenshteinDistance('gamay', 'gamey!')", "2"},
		Forms:   []Form{rowForm(vector.Int, editDistance, text("a"), text("b"))},
	},
	&Scalar{
		Name: "hammingDistance", Doc: "At how many places two texts differ, or -1 if their lengths do.",
		Example: Example{"hammingDistance('gamay', 'gamey')", "1"},
		Forms:   []Form{rowForm(vector.Int, hammingDistance, text("a"), text("b"))},
	},
)

func prepareSimilar(settings []vector.Value) (Kernel, error) {
	escape := settings[2].Text
	if utf8.RuneCountInString(escape) > 1 {
		return nil, errEscape
	}
	var source strings.Builder
	escaped, inClass := false, false
	for _, r := range settings[1].Text {
		switch c := string(r); {
		case escaped && (r == '-' || r == '^'):
			escaped, c = false, `\`+c
			source.WriteString(c)
		case escaped:
			escaped = false
			source.WriteString(regexp.QuoteMeta(c))
		case c == escape:
			escaped = true
		case r == '\\' || !inClass && strings.ContainsRune(".^$", r):
			source.WriteString(`\` + c)
		case r == '%' && !inClass:
			source.WriteString(".*")
		case r == '_' && !inClass:
			source.WriteByte('.')
		default:
			inClass = r == '[' || inClass && r != ']'
			source.WriteString(c)
		}
	}
	if _, err := compileRegexp(source.String(), false); err != nil { // alone, so that a stray ) cannot close the group below
		return nil, err
	}
	re, err := compileRegexp("(?s)^(?:"+source.String()+")$", false)
	if err != nil {
		return nil, err
	}
	return testTexts(re.MatchString), nil
}

var errLongForDistance = errors.New("a text is longer than 4,096 bytes")

func editDistance(f *Frame) error {
	if max(len(f.text(0)), len(f.text(1))) > 4096 { // the cost is the product of the lengths
		return errLongForDistance
	}
	return f.putInt(int64(levenshtein.ComputeDistance(f.text(0), f.text(1))))
}

func hammingDistance(f *Frame) error {
	other, distance := f.text(1), int64(0)
	if charCount(f.text(0)) != charCount(other) {
		return f.putInt(-1)
	}
	for _, r := range f.text(0) {
		theirs, size := utf8.DecodeRuneInString(other)
		other, distance = other[size:], distance+Bit(r != theirs)
	}
	return f.putInt(distance)
}
