package shell

import (
	"encoding/json"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestPrintable(t *testing.T) {
	const data = "é 東\x1b[2J\r\n\t\x7f\u009b\u202e\U000e0041\"\\"
	if got, want := Printable(data+"\xff"), `é 東\x1b[2J\r\n\t\x7f\u009b\u202e\U000e0041"\\xff`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	text, err := json.Marshal(data)
	must(t, err)
	var back string
	shown := PrintableJSON(string(text))
	if must(t, json.Unmarshal([]byte(shown), &back)); back != data || Printable(shown) != shown {
		t.Errorf("as JSON it is %q", shown)
	}
}
