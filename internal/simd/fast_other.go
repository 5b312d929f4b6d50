//go:build !amd64

package simd

// Without assembly, each kernel's fast part does none of the work.

var useAVX2 = false //nolint:unused // tests switch it

func selectFast[T uint32 | uint64]([]T, Packed, int, []uint64) (words, n int) { return 0, 0 }
func keepRangeFast(Packed, []uint64, uint64, uint64) int                      { return 0 }
func keepMembersFast(Packed, []uint64, uint64, []uint64) int                  { return 0 }
func keepFloatsFast([]uint64, []float64, float64, float64) int                { return 0 }
func countFast([]uint64) (words, n int)                                       { return 0, 0 }
func positionsFast([]uint32, []uint64, int) bool                              { return false }
func selectClearFast([]bool, []byte, []uint64) (words, n int)                 { return 0, 0 }
func widenFast([]int64, []uint32, int64, uint32) int                          { return 0 }
func stretchFast([]int64, int64, uint32) int                                  { return 0 }
func divideFast([]float64, []uint32, int64, uint32, float64) int              { return 0 }
func minMaxFast(values []int64) (done int, least, most int64)                 { return 1, values[0], values[0] }
func tiltFast([]uint32, uint32, int, int64) int                               { return 0 }
func markPairsFast([]uint64, []byte, *PairFilter) int                         { return 0 }
func markEndsFast([]uint64, []byte, byte, byte, int) int                      { return 0 }
