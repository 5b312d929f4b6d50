package sql

import "testing"

func TestRedact(t *testing.T) {
	for text, want := range map[string]string{
		"  SELECT \"a b\"\n\tFROM t WHERE p='it''s' -- secret\nLIMIT 5": `SELECT "a b" FROM t WHERE p='?' LIMIT 5`,
		"SET token = 'secret'; SELECT/* secret */X'00ff'":               "SET token = '?'; SELECT '?'",
		"SELECT 'never closed":                              "SELECT '?'",
		"SELECT 1 /* never closed":                          "SELECT 1 '?'",
		"SELECT a_name_of_some_length, and_another_like_it": "SELECT a_name_of_some_length, ...",
		"": "",
	} {
		if got := Redact(text, 40); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
