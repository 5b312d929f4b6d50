package kafka

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// These never quote the text, any part of which may be a password.
var (
	errNoCredentials = errors.New("has no username or no password")
	errNoModule      = errors.New("does not begin with a login module and a flag")
	errOption        = errors.New("has an option that is not name=value, or a quote that is not closed")
	errTwoModules    = errors.New("has more than one login module")
)

// The grammar is that of Java's StreamTokenizer, as Kafka sets it up.
const (
	jaasSpace = `(?:\s|//.*|(?s:/\*.*?\*/))*`
	jaasWord  = `[^\s=;"']+|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'`
)

var (
	jaasModule = regexp.MustCompile(`^` + jaasSpace + `[\w.$]+\s` + jaasSpace + `(?i:required|requisite|sufficient|optional)\b` + jaasSpace)
	jaasOption = regexp.MustCompile(`^(` + jaasWord + `)` + jaasSpace + `=` + jaasSpace + `(` + jaasWord + `)` + jaasSpace)
	jaasEnd    = regexp.MustCompile(`^;?` + jaasSpace + `$`)
	jaasEscape = regexp.MustCompile(`\\([0-3][0-7]{2}|[0-7]{1,2}|.)`)
)

// parseJAAS returns the options of `Module required name="value" ...;`. It forgives a missing semicolon.
func parseJAAS(text string) (map[string]string, error) {
	head := jaasModule.FindString(text)
	if head == "" {
		return nil, errNoModule
	}
	options := map[string]string{}
	for text = text[len(head):]; !jaasEnd.MatchString(text); {
		option := jaasOption.FindStringSubmatch(text)
		if text[0] == ';' {
			return nil, errTwoModules
		} else if option == nil {
			return nil, errOption
		}
		options[unquote(option[1])], text = unquote(option[2]), text[len(option[0]):]
	}
	return options, nil
}

func unquote(word string) string {
	if !slices.Contains([]byte(`"'`), word[0]) {
		return word
	}
	return jaasEscape.ReplaceAllStringFunc(word[1:len(word)-1], func(escape string) string {
		if code, err := strconv.ParseUint(escape[1:], 8, 8); err == nil {
			return string(rune(code))
		} else if i := strings.Index("abfnrtv", escape[1:]); i >= 0 {
			return "\a\b\f\n\r\t\v"[i : i+1]
		}
		return escape[1:]
	})
}
