// Package simd holds the loops that scans spend their time in: over bit-packed integers, masks of rows, and text.
//
// Each kernel hands as much of its input as it safely can to AVX2, where the processor has it, and finishes in plain
// Go. The plain loop is thus the only one on other processors, and the twin that tests hold the assembly to.
// Assembly checks no bounds: the Go function beside it does.
//
// A mask has a bit for each row, lowest first, and none set past the last row.
package simd
