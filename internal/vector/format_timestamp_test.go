package vector

import (
	"math/rand/v2"
	"testing"
	"time"
)

func TestTimestampsAreSpelledAsPackageTimeDoes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		unit := []int64{1, 100, 1000, 1_000_000}[r.IntN(4)]
		micros := int64(r.Uint64()) >> r.IntN(40) / unit * unit
		want := time.UnixMicro(micros).UTC().Format("2006-01-02 15:04:05.999999")
		if micros%1_000_000 == 0 {
			want += ".0"
		}
		if got := string(formatTimestamp(nil, micros)); got != want {
			t.Fatalf("%d is %s, not %s", micros, want, got)
		}
	}
}
