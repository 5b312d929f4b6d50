package join

import (
	"slices"
	"testing"

	"github.com/gamay-db/gamay/internal/vector"
)

// Equal hashes are too rare to meet by chance, so row 0 is filed here under the hash of row 1.
func TestKeysWithEqualHashesStayApart(t *testing.T) {
	withNull := vector.Of(vector.Double, vector.NullValue(vector.Double), vector.Value{Float: 2})
	for _, key := range []*vector.Vector{
		vector.Of(vector.Long, vector.Value{Int: 1}, vector.Value{Int: 2}), vector.Of(vector.String, vector.Value{Text: "a"}, vector.Value{Text: "b"}), withNull,
	} {
		keys, numbers := []*vector.Vector{key}, make([]uint32, 1)
		h, hash, second := &rowTable{keys: keys, slots: make([]uint64, 4)}, new(scratch).hash(keys)[1], []*vector.Vector{key.Slice(1, 2)}
		h.claim(hash, 0)
		if h.find(second, numbers, new(scratch)); numbers[0] != none {
			t.Errorf("%s: a key that is not there has number %d", key.Type, numbers[0])
		}
		claimed := h.claim(hash, 1)
		if h.find(second, numbers, new(scratch)); claimed != 1 || !slices.Equal(numbers, []uint32{1}) {
			t.Errorf("%s: the second key claimed %d and is found as %d", key.Type, claimed, numbers[0])
		}
	}
}
