package function

import (
	"errors"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"

	"github.com/gamay-db/gamay/internal/vector"
)

var _ = declare(Patterns,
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
