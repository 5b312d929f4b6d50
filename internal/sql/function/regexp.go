package function

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"

	"github.com/gamay-db/gamay/internal/vector"
)

var _ = declare(Patterns,
	&Scalar{
		Name: "regexpLike", Aliases: []string{"regexpLikeVar"}, AnyElement: true,
		Doc: "Whether the expression matches anywhere in `s`. `flags` is `'i'` to ignore case, or `'c'`. The syntax is RE2's: " +
			"Java's without lookaround and backreferences, in return for time that is linear in the text.",
		Example: Example{"regexpLike('Order 17', '^order \\d+', 'i')", "true"},
		Forms:   []Form{{Params: []Param{text("s"), setting("regexp"), regexpFlags}, Result: vector.Bool, Prepare: prepareRegexpLike}},
	},
	&Scalar{
		Name:    "regexpExtract",
		Doc:     "A group of the first match, by default the whole match. Without a match: `default`, or empty text.",
		Example: Example{"regexpExtract('sku-1042-b', '-(\\d+)', 1)", "1042"},
		Forms:   []Form{regexpForm(vector.String, extractGroup, long("group").orInt(0), text("default").orText(""))},
	},
	&Scalar{
		Name:    "regexpExtractAll",
		Doc:     "A group of every match, by default the whole of each.",
		Example: Example{"regexpExtractAll('a12b345', '\\d+')", `["12","345"]`},
		Forms:   []Form{regexpForm(vector.ListOf(vector.String), extractAll, long("group").orInt(0))},
	},
	&Scalar{
		Name:    "regexpSubstr",
		Doc:     "The first match, or NULL.",
		Example: Example{"regexpSubstr('a12b345', '\\d+')", "12"},
		Forms:   []Form{regexpForm(vector.String, firstMatch)},
	},
	&Scalar{
		Name:    "regexpCount",
		Doc:     "The number of matches that do not overlap.",
		Example: Example{"regexpCount('a12b345', '\\d+')", "2"},
		Forms:   []Form{regexpForm(vector.Int, countMatches)},
	},
	&Scalar{
		Name: "regexpReplace",
		Doc: "Replaces every match from position `start` on, or only the one numbered `occurrence`; both count from 0. " +
			"In the replacement, `$1` is a group and a backslash makes the next character literal.",
		Example: Example{"regexpReplace('Ana Lima', '(\\w+) (\\w+)', '$2, $1')", "Lima, Ana"},
		Forms: []Form{regexpForm(vector.String, replaceMatches,
			text("replacement"), long("start").orInt(0), long("occurrence").orInt(-1), regexpFlags)},
	},
)

var regexpFlags = setting("flags").orText("c")

// regexpForm returns a form that takes a text, an expression and more parameters, the last perhaps regexpFlags.
func regexpForm(result vector.Type, compute func(*Frame, *regexp.Regexp) error, more ...Param) Form {
	params := append([]Param{text("s"), setting("regexp")}, more...)
	return Form{Params: params, Result: result, Prepare: func(settings []vector.Value) (Kernel, error) {
		flags := ""
		if last := len(params) - 1; params[last].Name == regexpFlags.Name {
			flags = settings[last].Text
		}
		re, err := compileWithFlags(settings[1].Text, flags)
		return perRow(func(f *Frame) error { return compute(f, re) }), err
	}}
}

func compileWithFlags(source, flags string) (*regexp.Regexp, error) {
	if flags = strings.ToLower(flags); flags != "" && flags != "c" && flags != "i" {
		return nil, fmt.Errorf("the flags must be 'i' or 'c', not %s", vector.Excerpt(flags))
	}
	return compileRegexp(source, flags == "i")
}

func compileRegexp(source string, anyCase bool) (*regexp.Regexp, error) {
	if anyCase {
		source = "(?i)" + source
	}
	re, err := regexp.Compile(source)
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		return nil, fmt.Errorf("the pattern is not valid RE2: %s at %s", bad.Code, vector.Excerpt(bad.Expr))
	}
	return re, err
}

func prepareRegexpLike(settings []vector.Value) (Kernel, error) {
	re, err := compileWithFlags(settings[1].Text, settings[2].Text)
	m := &matcher{re: re}
	return func(f *Frame) {
		texts, out := f.Args[0], f.Ints()
		m.expect(len(out))
		for i := range out {
			at := i & texts.Mask
			out[i] = Bit(f.wanted(i) && m.matches(texts.Data[texts.Offsets[at]:texts.Offsets[at+1]]))
		}
	}, err
}

func countMatches(f *Frame, re *regexp.Regexp) error {
	count := int64(0)
	re.ReplaceAllStringFunc(f.text(0), func(string) string { count++; return "" })
	return f.putInt(count)
}

func firstMatch(f *Frame, re *regexp.Regexp) error {
	if match := re.FindStringIndex(f.text(0)); match != nil {
		return f.putText(f.text(0)[match[0]:match[1]])
	}
	return f.putNull()
}

func extractGroup(f *Frame, re *regexp.Regexp) error {
	s, group := f.text(0), f.int(2)
	match := re.FindStringSubmatchIndex(s)
	switch {
	case group < 0 || group >= int64(len(match)/2):
		return f.putArg(3)
	case match[2*group] < 0:
		return f.putNull()
	}
	return f.putText(s[match[2*group]:match[2*group+1]])
}

// findMatches returns the matches up to the one numbered last, or all if last is negative.
func findMatches(re *regexp.Regexp, s string, last int64) ([][]int, error) {
	most := longestText / (24 + 16*(1+re.NumSubexp())) // a slice and two offsets a group, held for each match
	wanted := most + 1
	if last >= 0 && last < int64(most) {
		wanted = int(last) + 1
	}
	matches := re.FindAllStringSubmatchIndex(s, wanted)
	if len(matches) > most {
		return nil, fmt.Errorf("%w: the limit for this pattern is %d matches in one value", ErrTooLarge, most)
	}
	return matches, nil
}

func extractAll(f *Frame, re *regexp.Regexp) error {
	s, group := f.text(0), f.int(2)
	if group < 0 || group > int64(re.NumSubexp()) {
		return fmt.Errorf("the pattern has no group %d", group)
	}
	matches, err := findMatches(re, s, -1)
	for _, match := range matches {
		if match[2*group] >= 0 {
			f.Out.Elems.AppendText(s[match[2*group]:match[2*group+1]])
		}
	}
	f.Out.EndList()
	return err
}

func replaceMatches(f *Frame, re *regexp.Regexp) error {
	s, occurrence := f.text(0), f.int(4)
	start := offsetOfChar(s, f.int(3))
	out := f.Out.Data
	out = append(out, s[:start]...)
	s = s[start:]
	copied, limit := 0, len(f.Out.Data)+longestText
	matches, err := findMatches(re, s, occurrence)
	if err != nil {
		return err
	}
	for n, match := range matches {
		if occurrence >= 0 && int64(n) != occurrence {
			continue
		}
		if out, err = expandReplacement(append(out, s[copied:match[0]]...), f.text(2), s, match, limit); err != nil {
			return err
		}
		if err := f.fit(len(out) - len(f.Out.Data)); err != nil {
			return err
		}
		copied = match[1]
	}
	return f.putData(append(out, s[copied:]...))
}

var errNoSuchGroup = errors.New(`a $ in the replacement must be followed by the number of a group; write \$ for the sign itself`)

// expandReplacement follows Java: a group's number is as many digits as still name a group.
func expandReplacement(dst []byte, template, s string, match []int, limit int) ([]byte, error) {
	for i := 0; i < len(template); i++ {
		switch c := template[i]; {
		case len(dst) > limit:
			return nil, errTextTooLong
		case c == '\\' && i+1 < len(template):
			i++
			dst = append(dst, template[i])
		case c != '$':
			dst = append(dst, c)
		default:
			group, digits := 0, 0
			for ; i+1 < len(template) && template[i+1]-'0' <= 9 && 10*group+int(template[i+1]-'0') < len(match)/2; i++ {
				group, digits = 10*group+int(template[i+1]-'0'), digits+1
			}
			if digits == 0 {
				return nil, errNoSuchGroup
			}
			if match[2*group] >= 0 {
				dst = append(dst, s[match[2*group]:match[2*group+1]]...)
			}
		}
	}
	return dst, nil
}
