// Package column encodes one column of one block as Arrow buffers, and reads and filters it in place.
//
// [Encode] turns a vector into a chunk's bytes. [Open] wraps those bytes, usually a mapped file's, as Arrow arrays
// without copying them. A [Reader] fetches rows as vectors, and the Keep methods narrow a [Mask] by looking at the
// stored form. A [Chunk] never changes, so any number of goroutines may share it.
//
// Nearly everything comes down to bit-packed [integers]: integers themselves, dictionary codes, doubles that are short
// decimals, and the offsets of symbol-coded text. So one set of kernels, in package simd, serves them all.
//
// docs/storage-format.md specifies the bytes.
package column
