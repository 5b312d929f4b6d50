package web

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/vector/vectortest"
)

func TestAScannedQueryIsTheDecodedOne(t *testing.T) {
	r, scanned := rand.New(rand.NewPCG(3, 4)), 0
	for range 5000 {
		members := make([]string, r.IntN(4))
		for i := range members {
			members[i] = vectortest.Pick(r, `"sql"`, `"sql" `, ` "sql"`, `"SQL"`, `"s\u0071l"`, `"queryOptions"`, `"trace"`, `sql`) + ":" +
				vectortest.Pick(r, `""`, ` "SELECT 'é'" `, `"a\n\"\u00e9\/"`, `"\ud83d\ude00\ud83d\u0041\ude00"`, `null`, `false`, `{"sql":"x"}`, `"\x"`)
		}
		text := vectortest.Pick(r, "{", "{", "{", " {", "[", "") + strings.Join(members, ",") + vectortest.Pick(r, "}", "}", "}\n", "}}", "")
		if got, ok := scanQuery([]byte(text)); ok {
			if want, err := decodeQuery([]byte(text)); err != nil || got != want {
				t.Fatalf("%s: scanned %+v, but decoded %+v (%v)", text, got, want, err)
			}
			scanned++
		}
	}
	if scanned < 100 {
		t.Errorf("only %d bodies were scanned", scanned)
	}
}
