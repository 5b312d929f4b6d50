package upsert

import (
	"errors"
	"math"
	"testing"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/vector"
)

func TestAPanicInALoaderFailsOnlyTheLoad(t *testing.T) {
	s := newStore(keyedBy(vector.Long))
	for range 4 {
		s.write(t, []*vector.Vector{vector.Of(vector.Long, vector.Value{Type: vector.Long, Int: int64(len(s.blocks))})}, make([]Version, 1))
	}
	broken := NewIndex(s.def)
	for n := range broken.shards {
		broken.shards[n] = shard{limit: math.MaxInt} // it claims room that it does not have
	}
	if err := broken.Load(t.Context(), s.def, s.blocks); !errors.As(err, new(*bug.Error)) {
		t.Errorf("got %v", err)
	}
}
