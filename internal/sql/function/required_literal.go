package function

import (
	"strings"
	"unicode/utf8"

	"github.com/gamay-db/gamay/internal/sql"
)

// A Literal is text that a value must hold to pass a test: anywhere, or at its start, its end or both.
type Literal struct {
	Text           string
	AtStart, AtEnd bool
	Sufficient     bool // every value that holds it passes
}

// RequiredLiteral returns what the named test of text needs to find in its first argument, given the others.
// A scan can search for that in stored text. Such a test never faults, and is null only for null.
func RequiredLiteral(name string, constants []string) (Literal, bool) {
	switch name {
	case "contains", "startsWith", "endsWith":
		return Literal{Text: constants[0], AtStart: name == "startsWith", AtEnd: name == "endsWith", Sufficient: true}, true
	case sql.OpLike:
		pattern, err := parseLike(constants[0], append(constants, `\`)[1])
		if err != nil || strings.ContainsRune(constants[0], utf8.RuneError) {
			return Literal{}, false
		}
		return pattern.longestPiece(), true
	}
	return Literal{}, false
}

func (p likePattern) longestPiece() Literal {
	longest, total := 0, 0
	for i, piece := range p.pieces {
		if total += len(piece); len(piece) > len(p.pieces[longest]) {
			longest = i
		}
	}
	text := p.pieces[longest]
	return Literal{Text: text, AtStart: longest == 0, AtEnd: longest == len(p.pieces)-1, Sufficient: !p.hasAnyOne && total == len(text)}
}
