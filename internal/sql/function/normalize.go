package function

import (
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/gamay-db/gamay/internal/vector"
)

var _ = declare(Strings, &Scalar{
	Name: "normalize", Doc: "Text in one of Unicode's normal forms: `'NFC'`, the default, `'NFD'`, `'NFKC'` or `'NFKD'`.",
	Example: Example{"normalize('ﬁ²', 'NFKC')", "fi2"},
	Forms:   []Form{{Params: []Param{text("s"), setting("form").orText("NFC")}, Result: vector.String, Prepare: prepareNormalize}},
})

func prepareNormalize(settings []vector.Value) (Kernel, error) {
	forms := map[string]norm.Form{"NFC": norm.NFC, "NFD": norm.NFD, "NFKC": norm.NFKC, "NFKD": norm.NFKD}
	form, known := forms[strings.ToUpper(settings[1].Text)]
	if !known {
		return nil, unknownWord("form", settings[1].Text, []string{"NFC", "NFD", "NFKC", "NFKD"})
	}
	return perRow(func(f *Frame) error { return f.putText(form.String(f.text(0))) }), nil
}
