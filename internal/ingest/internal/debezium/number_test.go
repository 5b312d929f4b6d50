package debezium

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func TestLastNumberReadsEveryLength(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		want := r.Uint64() >> r.IntN(64)
		text := fmt.Sprintf([]string{`%d`, `"%d"`, `"bin7.%06d"`, `\"%d\"]"`}[r.IntN(4)], want)
		if got, found := lastNumber([]byte(text)); !found || got != want {
			t.Fatalf("%s gave %d, %v", text, got, found)
		}
	}
}
