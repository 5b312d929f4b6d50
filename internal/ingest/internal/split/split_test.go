package split

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// cut feeds a splitter at most step more bytes at a time, and returns the pieces and then any error.
func cut(body string, step, limit int) (pieces []string) {
	s := Splitter{MessageBytes: limit, Nesting: 8}
	for from, to := 0, 0; ; {
		used, piece, err := s.Next([]byte(body[from:to]), to == len(body))
		switch from += used; {
		case err != nil:
			return append(pieces, fmt.Sprint("error at ", err.(*Error).Offset)) //nolint:errorlint // it is never wrapped
		case piece.Size > 0:
			pieces = append(pieces, fmt.Sprint(piece.Size, " bytes"))
		case piece.Text != nil:
			pieces = append(pieces, string(piece.Text))
		case to == len(body):
			return pieces
		default:
			to = min(to+step, len(body))
		}
	}
}

func TestPiecesDoNotDependOnHowTheBodyArrives(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	parts := []string{`{"a":1}`, `{"a":"}\n"}`, "{\n  \"a\": [\n    {}\n  ]\n}", "{\n  \"a\": x\n}", `{"a":`, "junk", "12"}
	for range 3000 {
		var values []string
		for range r.IntN(6) {
			values = append(values, parts[r.IntN(len(parts))])
		}
		body := strings.Join(values, []string{"\n", "\r\n", "\n\n"}[r.IntN(3)])
		if r.IntN(3) == 0 {
			body = " [" + strings.Join(values, " ,") + "]"
		}
		if got, want := cut(body, 1+r.IntN(5), 1000), cut(body, len(body), 1000); !slices.Equal(got, want) {
			t.Fatalf("%q: got %q, want %q", body, got, want)
		}
	}
}

func TestLongMessages(t *testing.T) {
	long := `{"a":"` + strings.Repeat("x", 100) + `"}`
	for body, want := range map[string][]string{
		"{}\n" + long + "\n{}\n" + long:  {"{}", "108 bytes", "{}", "108 bytes"},
		"[{}," + long + "]":              {"{}", "error at 4"},
		"{}\n{\n\"b\":" + long + "\n}\n": {"{}", "error at 3"},
	} {
		if got := cut(body, 7, 50); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", body, got, want)
		}
	}
}

func FuzzSplitter(f *testing.F) {
	f.Add("[{\"a\":1},\n2]", 3)
	f.Add("{\n \"a\": x\n}\n{}", 1)
	f.Fuzz(func(t *testing.T, body string, step int) {
		for _, piece := range cut(body, 1+step&7, 1<<20) {
			if piece == "" || !strings.HasPrefix(piece, "error") && !strings.Contains(body, piece) {
				t.Errorf("%q is no part of %q", piece, body)
			}
		}
	})
}
