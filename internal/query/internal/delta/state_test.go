package delta

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/vector"
)

func TestAnInternerAgreesWithAMapAndReusesItsMemory(t *testing.T) {
	random, names, model := rand.New(rand.NewPCG(1, 1)), interner{}, map[string]uint32{}
	for range 200_000 {
		n := random.IntN(500)
		key := fmt.Sprint(n, strings.Repeat("x", n%20))
		id, known := names.intern([]byte(key)), model[key]
		if known != 0 && id != known || string(names.bytes(id)) != key {
			t.Fatalf("%q was %d, and is %d, which is %q", key, known, id, names.bytes(id))
		}
		if model[key] = id; random.IntN(2) == 0 {
			names.release(id)
			delete(model, key)
		}
	}
	if names.Size() > 32<<10 {
		t.Errorf("500 keys take %d bytes", names.Size())
	}
}

func TestAnExtremeFindsTheNextBestInALargeGroup(t *testing.T) {
	random, least, most := rand.New(rand.NewPCG(1, 1)), &extreme{}, &extreme{greatest: true}
	var values []int64
	for step := range 20_000 {
		x, weight := random.Int64N(3000)-1500, int64(1)
		if len(values) > 1 && random.IntN(20_000) < step {
			at := []int{0, len(values) - 1, random.IntN(len(values))}[random.IntN(3)]
			x, weight = values[at], -1
			values = slices.Delete(values, at, at+1)
		} else {
			at, _ := slices.BinarySearch(values, x)
			values = slices.Insert(values, at, x)
		}
		out := vector.New(vector.Long)
		for _, e := range []*extreme{least, most} {
			e.Grow(1)
			e.Change([]uint32{0}, []int64{weight}, []*vector.Vector{{Type: vector.Long, Ints: []int64{x}}})
			e.Results([]uint32{0}, out)
		}
		if want := []int64{values[0], values[len(values)-1]}; !slices.Equal(out.Ints, want) {
			t.Fatalf("step %d: got %v, want %v", step, out.Ints, want)
		}
	}
}
