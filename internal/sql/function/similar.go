package function

import (
	"errors"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/gamay-db/gamay/internal/vector"
)

var _ = declare(Patterns,
	&Scalar{
		Name: "similarTo", AnyElement: true,
		Doc:     "`s [NOT] SIMILAR TO pattern [ESCAPE c]`: LIKE with a regular expression's `|`, `*`, `+`, `?`, `{m,n}`, `()` and `[]`.",
		Example: Example{"'sku-17' SIMILAR TO '(sku|id)_[0-9]+'", "true"},
		Forms:   []Form{{Params: []Param{text("s"), setting("pattern"), setting("escape").orText(`\`)}, Result: vector.Bool, Prepare: prepareSimilar}},
	},
)

var errSimilarGroup = errors.New("a ? must follow something that it can repeat")

// similarSource restates a pattern of SIMILAR TO as a regular expression.
func similarSource(pattern, escape string) (string, error) {
	var source strings.Builder
	class := -1 // inside brackets, where in source their first member is
	for pattern != "" {
		_, size := utf8.DecodeRuneInString(pattern)
		c, inClass := pattern[:size], class >= 0
		switch pattern = pattern[size:]; {
		case c == escape && pattern != "":
			_, size = utf8.DecodeRuneInString(pattern)
			c, pattern = strings.ReplaceAll(regexp.QuoteMeta(pattern[:size]), "-", `\-`), pattern[size:]
		case c == escape: // as in LIKE, one at the end stands for itself
			c = regexp.QuoteMeta(c)
		case c == `\` || !inClass && strings.ContainsAny(c, ".^$"):
			c = `\` + c
		case inClass && c == "[":
			name := namedClass.FindString(pattern)
			c, pattern = c+name, pattern[len(name):]
		case inClass:
			if c == "]" && source.Len() > class {
				class = -1
			}
		case c == "[":
			if rest, negated := strings.CutPrefix(pattern, "^"); negated {
				c, pattern = "[^", rest
			}
			class = source.Len() + len(c)
		case c == "(" && escape != "?" && strings.HasPrefix(pattern, "?"): // it would set a flag
			return "", errSimilarGroup
		case c == "%":
			c = ".*"
		case c == "_":
			c = "."
		}
		source.WriteString(c)
	}
	return source.String(), nil
}

// namedClass matches the rest of [:alpha:].
var namedClass = regexp.MustCompile(`^:[a-z]+:]`)

func prepareSimilar(settings []vector.Value) (Kernel, error) {
	if utf8.RuneCountInString(settings[2].Text) > 1 {
		return nil, errEscape
	}
	source, err := similarSource(settings[1].Text, settings[2].Text)
	if err != nil {
		return nil, err
	}
	if _, err := compileRegexp(source, false); err != nil { // alone, so that a stray ) cannot close the group below
		return nil, err
	}
	re, err := compileRegexp("(?s)^(?:"+source+")$", false)
	if err != nil {
		return nil, err
	}
	return testTexts(re.MatchString), nil
}
