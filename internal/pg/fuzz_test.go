package pg

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// A value becomes one JSON value, whatever its text: it stands in a message beside those of other columns.
func FuzzText(f *testing.F) {
	types := []Type{Builtin(16), Builtin(17), Builtin(25), Builtin(701), Builtin(790), Builtin(1184), Builtin(3802)}
	for _, element := range slices.Clone(types) {
		types = append(types, Type{kind: asArray, element: &element, delimiter: ','})
	}
	for _, text := range []string{"t", `\x00ff`, "1e+100", "-$1,234.50", "0001-12-31 23:59:59.5+00 BC", "2024-02-29 01:02:03+00", `[0:1]={{1,NULL},{"a \"b\"",NaN}}`} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, typ := range types {
			if got := typ.AppendJSON([]byte("["), []byte(text)); len(got) < 2 || got[0] != '[' || !json.Valid(got[1:]) {
				t.Fatalf("%q as %s gives %s", text, typ.Column(), got)
			}
		}
		quoted := `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
		var got []string
		texts := Type{kind: asArray, element: &Type{}, delimiter: ','}
		if err := json.Unmarshal(texts.AppendJSON(nil, []byte("{"+quoted+",x}")), &got); err != nil || utf8.ValidString(text) && !slices.Equal(got, []string{text, "x"}) {
			t.Fatalf("%q in an array gives %q, %v", text, got, err)
		}
	})
}
