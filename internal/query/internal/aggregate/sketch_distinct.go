package aggregate

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/gamay-db/gamay/internal/vector"
)

var _ = register(Function{
	Name: "distinctCountHLL", Family: Distincts, Params: []Param{single}, Constants: []Constant{{"tuning", vector.Null, true}}, Elements: true,
	Aliases: []string{"approxCountDistinct", "approxDistinct", "distinctCountHLLPlus", "distinctCountULL", "distinctCountCPCSketch", "distinctCountThetaSketch"},
	resolve: resolveCardinality(4096),
	Doc: "The number of distinct values in bounded memory: exact up to 4,096, then by HyperLogLog with a standard error of 0.8%. " +
		"A tuning of 15 to 18 is the logarithm of the number of registers, in place of 14. Any other is ignored.",
	Example: Example{"distinctCountHLL(customer)", "2"},
})

var _ = register(Function{
	Name: "distinctCountSmartHLL", Family: Distincts, Params: []Param{single}, Constants: []Constant{{"tuning", vector.Null, true}}, Elements: true,
	Aliases: []string{"distinctCountSmartHLLPlus", "distinctCountSmartULL"},
	resolve: resolveCardinality(100_000),
	Doc:     "The same, exact up to 100,000.",
	Example: Example{"distinctCountSmartHLL(qty)", "3"},
})

const fewestRegisterBits, mostRegisterBits = 14, 18

func resolveCardinality(exactUpTo int) func(Spec) (Call, error) {
	return func(s Spec) (Call, error) {
		if s.Args[0] == vector.Bytes {
			return Call{}, blame(0, "to Pinot, BYTES here are stored sketches, which are not supported; distinctCount counts the values themselves")
		}
		registerBits := fewestRegisterBits
		if len(s.Constants) > 0 && s.Constants[0].Int > fewestRegisterBits && s.Constants[0].Int <= mostRegisterBits {
			registerBits = int(s.Constants[0].Int)
		}
		return sketchKind{
			result:    vector.Long,
			newKeyer:  func() func(*vector.Vector) []int64 { return new(hasher).of },
			newSketch: func() sketch { return &cardinality{exactUpTo: exactUpTo, registerBits: registerBits} },
			ofKeys: func(out *vector.Vector, keys []int64) error {
				slices.Sort(keys)
				out.AppendInt(int64(len(slices.Compact(keys))))
				return nil
			},
			ofSketch: func(out *vector.Vector, s sketch) error {
				out.AppendInt(s.(*cardinality).estimate())
				return nil
			},
		}.call(), nil
	}
}

// A hasher gives each value a 64-bit hash that is the same on every server, and never 0.
type hasher struct {
	ranks  ranker
	hashes []int64
}

func (h *hasher) of(v *vector.Vector) []int64 {
	h.hashes = vector.Resize(h.hashes, v.Len())
	var numbers []int64
	switch v.Type.Class() {
	case vector.IntClass:
		numbers = v.Flat(&h.ranks.flat).Ints
	case vector.FloatClass:
		numbers = h.ranks.of(v)
	default:
		for i := range h.hashes {
			h.hashes[i] = int64(max(1, xxh3.Hash(v.Bytes(i))))
		}
	}
	for i, x := range numbers {
		h.hashes[i] = int64(max(1, mixBits(x)))
	}
	return h.hashes
}

// A cardinality is the set of hashes while that is small, and HyperLogLog registers from then on.
type cardinality struct {
	exactUpTo, registerBits int

	set       []int64 // open addressing; 0 is a free slot
	members   int
	registers []uint8
}

// The first byte of an encoded cardinality.
const encodedSet, encodedRegisters = 0, 1

func (c *cardinality) size() int { return 8*len(c.set) + len(c.registers) }

func (c *cardinality) add(hashes []int64) int {
	before := c.size()
	for ; len(hashes) > 0 && c.registers == nil; hashes = hashes[1:] {
		if c.insert(hashes[0]); c.members > c.exactUpTo {
			c.useRegisters()
		}
	}
	registers, shift := c.registers, c.registerBits&63
	for _, hash := range hashes {
		register := &registers[uint64(hash)>>(64-shift)]
		*register = max(*register, uint8(bits.LeadingZeros64(uint64(hash)<<shift|1<<(shift-1))+1))
	}
	return c.size() - before
}

func (c *cardinality) insert(hash int64) {
	if 2*c.members > len(c.set)-1 && c.members < c.exactUpTo {
		old := c.set
		c.set, c.members = make([]int64, max(8, 2*len(old))), 0
		for _, member := range old {
			if member != 0 {
				c.insert(member)
			}
		}
	}
	wrap := uint64(len(c.set) - 1)
	at := slotOf(hash, len(c.set))
	for c.set[at] != hash && c.set[at] != 0 {
		at = (at + 1) & wrap
	}
	if c.set[at] == 0 {
		c.set[at] = hash
		c.members++
	}
}

func (c *cardinality) useRegisters() {
	members := slices.DeleteFunc(c.set, func(hash int64) bool { return hash == 0 })
	c.set, c.registers = nil, make([]uint8, 1<<c.registerBits)
	c.add(members)
}

func (c *cardinality) encode(dst []byte) []byte {
	if c.registers != nil {
		return append(append(dst, encodedRegisters), c.registers...)
	}
	dst = append(dst, encodedSet)
	for _, hash := range c.set {
		if hash != 0 {
			dst = binary.LittleEndian.AppendUint64(dst, uint64(hash))
		}
	}
	return dst
}

func (c *cardinality) merge(encoded []byte) int {
	before := c.size()
	if encoded[0] == encodedSet {
		for hash := range slices.Chunk(encoded[1:], 8) {
			c.add([]int64{int64(binary.LittleEndian.Uint64(hash))})
		}
		return c.size() - before
	}
	if c.registers == nil {
		c.useRegisters()
	}
	for i, register := range encoded[1:] {
		c.registers[i] = max(c.registers[i], register)
	}
	return c.size() - before
}

// estimate uses Ertl's improved estimator, which needs no table of biases. His correction for full registers is left
// out: with 64-bit hashes none fills.
func (c *cardinality) estimate() int64 {
	if c.registers == nil {
		return int64(c.members)
	}
	var counts [64]float64
	for _, register := range c.registers {
		counts[register]++
	}
	m, sum := float64(len(c.registers)), 0.0
	for k := len(counts) - 1; k > 0; k-- {
		sum = (sum + counts[k]) / 2
	}
	empty := counts[0] / m
	sum += m * empty
	for weight := m; empty > 0 && empty < 1; weight *= 2 {
		empty *= empty
		sum += weight * empty
	}
	return max(int64(math.Round(m*m/(2*math.Ln2*sum))), int64(c.exactUpTo)+1)
}
