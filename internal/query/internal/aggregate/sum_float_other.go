//go:build !amd64

package aggregate

// Without vector kernels, floatTotal.plus takes every row.
var useVectors = false

const noVectors = "there are no vector kernels for this processor"

func twoSums([]float64, *[8]float64, *[8]float64)                      { panic(noVectors) }
func exponents([]float64) (least, most int)                            { panic(noVectors) }
func splitAndAdd([][laneCount]splitCell, []uint32, []float64, float64) { panic(noVectors) }
