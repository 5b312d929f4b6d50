package order

import (
	"context"
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/gamay-db/gamay/internal/vector"
)

// The order itself is held to Compare by the tests of the operators, in package exec.

func TestSortHonoursTheDeadline(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	numbers := vector.New(vector.Long)
	for r := rand.New(rand.NewPCG(1, 1)); numbers.Len() < rowsPerCheck; {
		numbers.AppendInt(r.Int64())
	}
	s := Sorter{Keys: []Key{{}}}
	if _, _, err := s.Sort(ctx, &vector.Batch{Rows: numbers.Len(), Columns: []*vector.Vector{numbers}}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestRangesSplitTextsWithACommonPrefix(t *testing.T) {
	texts := vector.New(vector.String)
	for r := rand.New(rand.NewPCG(1, 1)); texts.Len() < 8*BucketRows; {
		texts.AppendBytes(append([]byte("https://example.com/"), byte(r.Uint32()), byte(r.Uint32())))
	}
	runs := []*Run{{}}
	runs[0].Fill(&vector.Batch{Rows: texts.Len(), Columns: []*vector.Vector{texts}}, nil)
	runs[0].Reroute(SampleRanges(runs, Key{}).Router(), vector.NewBatch([]vector.Type{vector.String}))
	if got := len(Buckets(runs)); got < 7 {
		t.Errorf("%d buckets, want about 8", got)
	}
}
