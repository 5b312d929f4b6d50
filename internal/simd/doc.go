// Package simd holds the loops that scans spend their time in: over bit-packed integers, masks of rows, and text.
//
// Each kernel hands as much of its input as it safely can to AVX2, where the processor has it, and finishes in plain
// Go. The plain loop is thus the only one on other processors, and the twin that tests hold the assembly to.
// Assembly checks no bounds: the Go function beside it does.
//
// A mask has a bit for each row, lowest first, and none set past the last row.
//
// Start with packed.go. A kernel's fast part is a function whose name ends in Fast: fast_amd64.go has examples, and
// fast_other.go those that do nothing.
package simd
