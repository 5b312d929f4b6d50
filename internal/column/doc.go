// Package column encodes one column of one block as Arrow buffers, and reads and filters it in place.
//
// [Encode] turns a vector into a chunk's bytes. [Open] wraps those bytes, usually a mapped file's, as Arrow arrays
// without copying them. A [Reader] fetches rows as vectors, and the Keep methods narrow a [Mask] by looking only
// at narrow integers and dictionary codes. A [Chunk] never changes, so any number of goroutines may share it.
//
// # Format
//
// Numbers are little-endian. A chunk starts on a multiple of 8, and so does each of its buffers.
//
//	offset  size  field
//	0       1     type (vector.Type)
//	1       1     encoding
//	2       1     width of a value or code in bytes, else 0
//	3       1     n, the number of buffers
//	4       4     rows
//	8       8     base, for packed integers
//	16      4n    the length of each buffer; then zeros up to a multiple of 8
//	...           the buffers, each padded with zeros to a multiple of 8
//
// Validity is Arrow's bitmap, a set bit for each value that is present, and is empty when none is null.
// Offsets are rows+1 32-bit numbers that start at 0.
//
//	encoding      buffers
//	1 packed      validity; unsigned distances from base of 1, 2 or 4 bytes, or 8-byte values with base 0
//	2 floats      validity; IEEE 754 values of 4 or 8 bytes
//	3 text        validity; offsets; data
//	4 dictionary  codes of 1 or 2 bytes; a chunk of the distinct values, null being one of them
//	5 constant    a chunk of one row
//	6 paged       validity; offsets into the uncompressed data; for each page its end row and the end of
//	              its bytes in the next buffer, 4 bytes each; the pages, each an S2 block
//	7 list        validity; offsets; a chunk of all the elements
package column
