package checksum

import (
	"testing"

	"github.com/gamay-db/gamay/internal/vector"
)

func TestDocumentsAreSpelledAsJSONBDoes(t *testing.T) {
	for document, want := range map[string]string{
		` {"bb":1,"a":[1,2,{}],"c":null,"a":[ ]} `: `{"a": [], "c": null, "bb": 1}`,
		`["\u00e9\/\u0008\u001f", "a, b:c"]`:       `["é/\b\u001f", "a, b:c"]`,
		`[1.50,1e3,1.0E-2,-0,-0.0,-0.5,1e9999]`:    `[1.50, 1000, 0.010, 0, 0.0, -0.5, 1e9999]`,
		`{"cut`:                                    `{"cut`,
	} {
		if got := string(AppendJSON(nil, []byte(document))); got != want {
			t.Errorf("%s is %s; want %s", document, got, want)
		}
	}
}

func TestRowsThatDifferHaveDifferentChecksums(t *testing.T) {
	text := func(s string) vector.Value { return vector.Value{Type: vector.String, Text: s} }
	null := vector.NullValue(vector.String)
	seen := map[int64]int{}
	var row Row
	for i, values := range [][]vector.Value{
		{text("a"), text("b")}, {text("b"), text("a")}, {text("ab"), text("")}, {text(`a","b`)},
		{text("a"), null}, {text("a"), text("null")}, {text("a"), text("")}, {null, text("a")}, {},
	} {
		for _, value := range values {
			row.Add(vector.Of(vector.String, value), 0)
		}
		sum := row.Sum()
		if other, repeated := seen[sum]; repeated || sum < 0 {
			t.Errorf("row %d has the checksum %d, and so has row %d", i, sum, other)
		}
		seen[sum] = i
	}
}
