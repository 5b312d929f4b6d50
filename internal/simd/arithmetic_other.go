//go:build !amd64

package simd

func applyFast(Operation, []float64, []float64, []float64) int            { return 0 }
func roundFast([]float64, []float64, bool) int                            { return 0 }
func sumSmallFast([]int64, int64) (done int, sum, all int64)              { return 0, 0, 0 }
func translateFast([]uint32, []uint32, *[32]uint8) (done int, all uint32) { return 0, 0 }
func tallyFast([][Lanes]int64, []uint32) int                              { return 0 }
func tallySumsFast([][Lanes]int64, []uint32, []int64, int64) int          { return 0 }
