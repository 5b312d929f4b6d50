package access

import (
	"strings"
	"testing"
	"unicode"
)

// A file is read or refused without quoting its secrets, and a token that is accepted lets in itself and nothing near it.
func FuzzKeyring(f *testing.F) {
	f.Add("\uFEFF# people\r\nuser ana admin SECRET # why\ntoken bot read sha256:"+strings.Repeat("0a", 32), "0123456789abcdefé#")
	f.Fuzz(func(t *testing.T, text, token string) {
		if _, err := ParseKeyring(text); err != nil && strings.Contains(err.Error(), "SECRET") {
			t.Fatal(err)
		}
		if strings.ContainsFunc(token, unicode.IsSpace) || strings.HasPrefix(token, "sha256:") {
			return
		}
		k, err := ParseKeyring("token bot read " + token)
		if err != nil {
			return
		}
		for given, want := range map[string]string{token: "bot", token + "x": "", token[1:]: "", "": ""} {
			if got := k.Identify(t.Context(), "Bearer "+given).Name; got != want {
				t.Fatalf("with the token %q, %q is %q", token, given, got)
			}
		}
	})
}
