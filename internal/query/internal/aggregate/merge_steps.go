package aggregate

import (
	"github.com/gamay-db/gamay/internal/vector"
)

// stepValues is how many of a DISTINCT state's values are merged between pauses: a few milliseconds' worth.
const stepValues = 1 << 16

// MergeInSteps is Merge for one of the call's accumulators. One row of a DISTINCT state can take seconds, so it calls
// pause now and then, and gives up if that fails.
func (c *Call) MergeInSteps(a Accumulator, rows Rows, state []*vector.Vector, pause func() error) error {
	offsets := state[0].Offsets
	if !c.divisible || offsets[rows.Count]-offsets[0] <= stepValues {
		a.Merge(rows, state)
		return nil
	}
	for from := offsets[0]; from < offsets[rows.Count]; from += stepValues {
		some := *state[0]
		some.Offsets = make([]uint32, len(offsets))
		for i, offset := range offsets {
			some.Offsets[i] = min(max(offset, from), from+stepValues)
		}
		step := append([]*vector.Vector{&some}, state[1:]...)
		for i := 1; i < len(step) && from > offsets[0]; i++ {
			step[i] = &vector.Vector{Type: state[i].Type, Offsets: make([]uint32, len(offsets)), Elems: state[i].Elems}
		}
		a.Merge(rows, step)
		if err := pause(); err != nil {
			return err
		}
	}
	return nil
}
