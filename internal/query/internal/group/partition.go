package group

import (
	"github.com/zeebo/xxh3"

	"github.com/gamay-db/gamay/internal/vector"
)

// Partitions is the number of parts into which groups are split, so that the parts can be merged side by side.
const Partitions = 1 << partitionBits

const (
	partitionBits = 4
	mixer         = 0x9E3779B97F4A7C15
)

// Partition returns, for each part, the rows whose keys belong to it.
// Equal keys go to the same part in every process.
func Partition(keys []*vector.Vector) (parts [Partitions][]uint32) {
	hashes := make([]uint64, keys[0].Len())
	hashRows(keys, hashes)
	for part := range parts {
		parts[part] = make([]uint32, 0, len(hashes)/(Partitions-1))
	}
	for row, hash := range hashes {
		part := hash >> (64 - partitionBits)
		parts[part] = append(parts[part], uint32(row))
	}
	return parts
}

// hashRows mixes each row's keys into its hash, whose high bits are the good ones.
func hashRows(keys []*vector.Vector, hashes []uint64) {
	var list []byte
	for _, key := range keys {
		class := key.Type.Class()
		if class == vector.TextClass && key.Dict == nil && len(key.Nulls) == 0 {
			for row, offset := range key.Offsets[1:][:len(hashes)] {
				hashes[row] = mix(hashes[row], xxh3.Hash(key.Data[key.Offsets[row]:offset]))
			}
			continue
		}
		for row := range hashes {
			var hash uint64
			switch flat, i := key.At(row); {
			case len(flat.Nulls) > 0 && flat.Nulls[i]:
			case class == vector.IntClass:
				hash = uint64(flat.Ints[i])
			case class == vector.FloatClass:
				hash = uint64(vector.FloatRank(flat.Floats[i]))
			case class == vector.ListClass:
				list = appendList(list[:0], flat, i)
				hash = xxh3.Hash(list)
			default:
				hash = xxh3.Hash(flat.Bytes(i))
			}
			hashes[row] = mix(hashes[row], hash)
		}
	}
}

func mix(hashes, hash uint64) uint64 { return (hashes + hash ^ hash>>32) * mixer }
