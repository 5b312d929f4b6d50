package document

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// These are several times what any config needs. Answers spell out paths, so without the last two a small text
// could ask for a huge one.
const (
	maxDepth  = 64
	maxPath   = 512
	maxValues = 250_000
)

var fileName = regexp.MustCompile(`^[^{\n]*\.json\s*$`)

// Parse reads one JSON object from UTF-8 text, or from UTF-16 text that starts with a byte order mark.
func Parse(text []byte) (*Node, error) {
	text = asUTF8(text)
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, errors.New("the text is empty; expected a JSON object")
	}
	if fileName.Match(text) {
		return nil, errors.New("expected a JSON object, found the name of a file; curl sends a file only when its name has @ before it")
	}
	if err := checkSyntax(text); err != nil {
		return nil, err
	}
	p := parser{text: text, tokens: json.NewDecoder(bytes.NewReader(text))}
	p.tokens.UseNumber()
	root := &Node{findings: new(findings), known: true}
	if err := p.read(root, 0, 0); err != nil {
		return nil, err
	}
	if root.kind != object {
		return nil, fmt.Errorf("expected a JSON object, found %s", root.describe())
	}
	return root, nil
}

// asUTF8 drops a byte order mark, and converts the UTF-16 that Windows tools write.
func asUTF8(text []byte) []byte {
	var order binary.ByteOrder
	switch {
	case len(text)%2 == 0 && bytes.HasPrefix(text, []byte{0xFF, 0xFE}):
		order = binary.LittleEndian
	case len(text)%2 == 0 && bytes.HasPrefix(text, []byte{0xFE, 0xFF}):
		order = binary.BigEndian
	default:
		return bytes.TrimPrefix(text, []byte("\uFEFF"))
	}
	units := make([]uint16, len(text)/2-1)
	for i := range units {
		units[i] = order.Uint16(text[2*i+2:])
	}
	return []byte(string(utf16.Decode(units)))
}

func checkSyntax(text []byte) error {
	// The decoder would turn other encodings into U+FFFD without a word.
	for at := 0; at < len(text); {
		r, size := utf8.DecodeRune(text[at:])
		if r == 0 || r == utf8.RuneError && size == 1 {
			return errorAt(text, at, fmt.Sprintf("byte 0x%02X is not UTF-8 text; save the file as UTF-8", text[at]))
		}
		at += size
	}
	var syntax *json.SyntaxError
	if err := json.Unmarshal(text, new(json.RawMessage)); !errors.As(err, &syntax) {
		return err
	}
	at := max(int(syntax.Offset)-1, 0)
	switch r, _ := utf8.DecodeRune(text[at:]); {
	case syntax.Error() == "unexpected end of JSON input":
		return errorAt(text, len(text), "the JSON ends before it is complete")
	case r == '/' || r == '#':
		return errorAt(text, at, "JSON has no comments")
	case (r == '}' || r == ']') && bytes.HasSuffix(bytes.TrimSpace(text[:at]), []byte(",")):
		return errorAt(text, at, fmt.Sprintf("JSON allows no comma before %q", r))
	case r >= utf8.RuneSelf:
		return errorAt(text, at, fmt.Sprintf("invalid character %q (%U); JSON takes plain quotes and spaces", r, r))
	}
	return errorAt(text, at, syntax.Error())
}

func errorAt(text []byte, offset int, cause string) error {
	before := text[:offset]
	line := bytes.Count(before, []byte("\n")) + 1
	column := utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
	return fmt.Errorf("line %d, column %d: %s", line, column, cause)
}

// A parser builds the tree of a text that is known to be JSON.
type parser struct {
	text   []byte
	tokens *json.Decoder
	values int
}

func (p *parser) errorf(format string, limit int) error {
	return errorAt(p.text, int(p.tokens.InputOffset())-1, fmt.Sprintf(format, limit))
}

// read fills in n, whose keys from the root on are path bytes long.
func (p *parser) read(n *Node, depth, path int) error {
	token, err := p.tokens.Token()
	switch p.values++; {
	case err != nil:
		return err
	case depth > maxDepth:
		return p.errorf("nested deeper than %d levels", maxDepth)
	case path > maxPath:
		return p.errorf("the keys that lead here are longer than %d bytes", maxPath)
	case p.values > maxValues:
		return p.errorf("a config holds at most %d values", maxValues)
	}
	switch value := token.(type) {
	case string:
		n.kind, n.text = text, value
	case json.Number:
		n.kind, n.text = literal, value.String()
	case bool:
		n.kind, n.text = literal, strconv.FormatBool(value)
	case json.Delim:
		if n.kind = array; value == '{' {
			n.kind = object
		}
		return p.readChildren(n, depth, path)
	}
	return nil
}

// readChildren keeps the last value of a repeated key, as Pinot does.
func (p *parser) readChildren(n *Node, depth, path int) error {
	places := map[string]int{}
	for p.tokens.More() {
		child := n.child(strconv.Itoa(len(n.children)))
		if n.kind == object {
			token, err := p.tokens.Token()
			if err != nil {
				return err
			}
			child.key, _ = token.(string)
		}
		if err := p.read(child, depth+1, path+len(child.key)); err != nil {
			return err
		}
		if place, repeated := places[child.key]; repeated {
			if n.children[place] = child; len(n.warnings) < mostHints {
				child.Warnf("is given more than once, and the last value counts")
			}
			continue
		}
		if n.kind == object {
			places[child.key] = len(n.children)
		}
		n.children = append(n.children, child)
	}
	_, err := p.tokens.Token()
	return err
}
