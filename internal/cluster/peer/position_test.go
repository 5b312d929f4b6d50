package peer

import (
	"math/rand/v2"
	"testing"

	"github.com/gamay-db/gamay/internal/cluster/state"
)

func TestTheMaximumIsTheLeastPositionThatCoversBoth(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	position := func() Position {
		p := Position{Step: random.Uint64N(4), Floor: state.Floor{Known: random.IntN(2) == 0, Low: random.Uint64N(2)}}
		p.Epoch = uint32(p.Step / 2 * 2)
		p.Offsets = state.Offsets{Stream: map[int32]int64{0: random.Int64N(2), 1: random.Int64N(2)}, Pushes: random.Int64N(2)}
		return p
	}
	for range 10_000 {
		a, b, c := position(), position(), position()
		greatest := a.Max(b)
		if !greatest.Covers(a) || !greatest.Covers(b) || c.Covers(greatest) != (c.Covers(a) && c.Covers(b)) {
			t.Fatalf("%+v and %+v give %+v, which is wrong for %+v", a, b, greatest, c)
		}
	}
}

func TestOffsetsCountOnlyWithinAnEpoch(t *testing.T) {
	at := func(step uint64, epoch uint32, offset int64) Position {
		return Position{Step: step, Epoch: epoch, Offsets: state.Offsets{Stream: map[int32]int64{0: offset}}}
	}
	if !at(2, 2, 0).Covers(at(1, 0, 9)) || at(2, 0, 8).Covers(at(1, 0, 9)) || at(1, 0, 9).Covers(at(2, 0, 8)) {
		t.Error("the order is wrong")
	}
}
