package jsonpath

import (
	"errors"
	"fmt"
	"strings"

	"github.com/ohler55/ojg/jp"

	"github.com/gamay-db/gamay/internal/vector"
)

// A Step leads from an object to one member, or from an array to one element.
type Step struct {
	Name    string
	Index   int
	InArray bool
}

// A Path is a compiled JSONPath in the dialect of Jayway, which Pinot uses. It is safe for concurrent use.
type Path struct {
	text     string
	steps    []Step  // the start of the path, as far as a single pass can follow it
	rest     jp.Expr // all that comes after
	length   bool    // it ends in .length()
	definite bool
}

// longestPath bounds the depth of a filter too, which ojg reads and runs by recursion.
const longestPath = 16 << 10

// Compile parses a path such as $.items[0]['unit price']. The leading "$." may be left out.
func Compile(text string) (*Path, error) {
	if len(text) > longestPath {
		return nil, fmt.Errorf("bad JSON path %s: it is longer than %d bytes", vector.Excerpt(text), longestPath)
	}
	p := &Path{text: text, definite: true}
	body := strings.TrimSpace(text)
	for _, function := range []string{".length()", ".size()"} {
		if !p.length {
			body, p.length = strings.CutSuffix(body, function)
		}
	}
	var frags jp.Expr
	body, err := bracketNames(body)
	if err == nil {
		frags, err = jp.ParseString(body)
	}
	if err == nil {
		err = p.split(frags)
	}
	if err != nil {
		return nil, fmt.Errorf("bad JSON path %q: %w", text, err)
	}
	return p, nil
}

// bracketNames rewrites .name as ['name'], because Jayway allows more characters in a bare name than ojg does.
func bracketNames(text string) (string, error) {
	switch {
	case text == "":
		return "", errors.New("it is empty")
	case text[0] == '$' || text[0] == '@':
		text = text[1:]
	case text[0] != '.':
		text = "." + text
	}
	out := []byte{'$'}
	for text != "" {
		if text[0] == '[' {
			end := closingBracket(text)
			if end < 0 {
				return "", errors.New("a [ is not closed")
			}
			out, text = append(out, text[:end+1]...), text[end+1:]
			continue
		}
		if text[0] != '.' {
			return "", fmt.Errorf("expected . or [ before %q", text)
		}
		if text = text[1:]; strings.HasPrefix(text, ".") {
			out, text = append(out, ".."...), text[1:]
		}
		name := text
		if end := strings.IndexAny(text, ".["); end >= 0 {
			name = text[:end]
		}
		switch text = text[len(name):]; {
		case name == "" && !strings.HasPrefix(text, "["):
			return "", errors.New("a name must follow the dot")
		case name == "*":
			out = append(out, "[*]"...)
		case strings.HasSuffix(name, ")"):
			return "", fmt.Errorf("the function %s is not supported here; a path can end in length()", name)
		case name != "":
			out = append(jp.AppendString(append(out, '['), name, '\''), ']')
		}
	}
	return string(out), nil
}

func closingBracket(text string) int {
	depth, quote := 0, byte(0)
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '\'' || c == '"':
			quote = c
		case c == '[':
			depth++
		case c == ']':
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}

func (p *Path) split(frags jp.Expr) error {
	needsRoot := false
	for _, frag := range frags {
		if filter, ok := frag.(*jp.Filter); ok && readsRoot(filter) {
			needsRoot = true
		}
	}
	for _, frag := range frags {
		following := len(p.rest) == 0 && !needsRoot
		switch f := frag.(type) {
		case jp.Root, jp.Bracket:
			continue
		case jp.Child:
			if following {
				p.steps = append(p.steps, Step{Name: string(f)})
				continue
			}
		case jp.Nth:
			if following && f >= 0 {
				p.steps = append(p.steps, Step{Index: int(f), InArray: true})
				continue
			}
		case jp.Wildcard, jp.Descent, jp.Slice, jp.Union, *jp.Filter:
			p.definite = false
		default:
			return errors.New("scripts are not supported")
		}
		p.rest = append(p.rest, frag)
	}
	return nil
}

// String returns the path as it was written.
func (p *Path) String() string { return p.text }

// Steps returns the start of the path that a Trie can follow. Resolve does the rest.
func (p *Path) Steps() []Step { return p.steps }

// expr returns the path, less a final length(), for ojg to follow through a tree.
func (p *Path) expr() jp.Expr {
	frags := jp.R()
	for _, step := range p.steps {
		if step.InArray {
			frags = frags.N(step.Index)
		} else {
			frags = frags.C(step.Name)
		}
	}
	return append(frags, p.rest...)
}

// IsPlain reports whether Steps is the whole path.
func (p *Path) IsPlain() bool { return len(p.rest) == 0 && !p.length }

// Find validates doc and returns the raw value at the path, or nil if there is none.
// For a plain path the result is part of doc and nothing is allocated.
func (p *Path) Find(doc []byte) ([]byte, error) {
	value, end := follow(doc, skipSpace(doc, 0), p.steps, DefaultNesting)
	if err := finish(doc, end, DefaultNesting); err != nil {
		return nil, err
	}
	return p.Resolve(value)
}

// Follow returns the value that steps lead to from a raw value, or nil.
func Follow(raw []byte, steps []Step) []byte {
	if len(steps) == 0 || raw == nil {
		return raw
	}
	value, _ := follow(raw, 0, steps, tooDeep)
	return value
}

// follow skips the value at i, and returns what steps lead to inside it.
func follow(doc []byte, i int, steps []Step, room int) (value []byte, end int) {
	opener := peek(doc, i)
	if len(steps) == 0 || room == 0 || opener != '{' && opener != '[' || steps[0].InArray != (opener == '[') {
		if end = skipValue(doc, i, room); end >= 0 && len(steps) == 0 {
			value = doc[i:end:end]
		}
		return value, end
	}
	closer := opener + ('}' - '{')
	if i = skipSpace(doc, i+1); peek(doc, i) == closer {
		return nil, i + 1
	}
	for index := 0; ; index++ {
		wanted := index == steps[0].Index
		if opener == '{' {
			if peek(doc, i) != '"' {
				return nil, ^i
			}
			start, nameEnd := i, skipString(doc, i)
			if i = skipColon(doc, nameEnd); i < 0 {
				return nil, i
			}
			wanted = StringEquals(doc[start:nameEnd], steps[0].Name)
		}
		if wanted {
			value, i = follow(doc, i, steps[1:], room-1)
		} else {
			i = skipValue(doc, i, room-1)
		}
		if i < 0 {
			return nil, i
		}
		if i = skipSpace(doc, i); peek(doc, i) == closer {
			return value, i + 1
		} else if peek(doc, i) != ',' {
			return nil, ^i
		}
		i = skipSpace(doc, i+1)
	}
}
