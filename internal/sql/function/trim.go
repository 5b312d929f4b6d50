package function

import (
	"fmt"
	"strings"

	"github.com/gamay-db/gamay/internal/vector"
)

var _ = declare(Strings,
	&Scalar{
		Name: "trim", Aliases: []string{"btrim"},
		Doc: "Without spaces and control characters at either end. `TRIM([BOTH | LEADING | TRAILING] [characters] FROM s)` " +
			"removes any of the given characters instead.",
		Example: Example{"TRIM(LEADING '0' FROM '00420')", "420"},
		Forms: []Form{
			trimForm(strings.TrimFunc),
			trimCharactersForm(strings.TrimFunc),
			{Params: []Param{setting("side"), text("characters"), text("s")}, Result: vector.String, Prepare: prepareTrim},
		},
	},
	&Scalar{
		Name: "ltrim", Doc: "`trim` at the start only.", Example: Example{"ltrim('  a ') || '.'", "a ."},
		Forms: []Form{trimForm(strings.TrimLeftFunc), trimCharactersForm(strings.TrimLeftFunc)},
	},
	&Scalar{
		Name: "rtrim", Doc: "`trim` at the end only.", Example: Example{"'.' || rtrim(' a  ')", ". a"},
		Forms: []Form{trimForm(strings.TrimRightFunc), trimCharactersForm(strings.TrimRightFunc)},
	},
)

func trimForm(trim func(string, func(rune) bool) string) Form {
	return rowForm(vector.String, func(f *Frame) error {
		return f.putText(trim(f.text(0), func(r rune) bool { return r <= ' ' }))
	}, text("s"))
}

func trimCharactersForm(trim func(string, func(rune) bool) string) Form {
	return rowForm(vector.String, func(f *Frame) error {
		characters := newCharacterSet(f.text(1))
		return f.putText(trim(f.text(0), func(r rune) bool { return characters.find(r) >= 0 }))
	}, text("s"), text("characters"))
}

func prepareTrim(settings []vector.Value) (Kernel, error) {
	sides := map[string]func(string, func(rune) bool) string{
		"BOTH": strings.TrimFunc, "LEADING": strings.TrimLeftFunc, "TRAILING": strings.TrimRightFunc,
	}
	trim := sides[strings.ToUpper(settings[0].Text)]
	if trim == nil {
		return nil, fmt.Errorf("the side must be BOTH, LEADING or TRAILING, not %s", vector.Excerpt(settings[0].Text))
	}
	var characters characterSet
	isTrimmed := func(r rune) bool { return characters.find(r) >= 0 }
	return perRow(func(f *Frame) error {
		characters = newCharacterSet(f.text(1))
		return f.putText(trim(f.text(2), isTrimmed))
	}), nil
}
