// Package column encodes one column of one block as Arrow buffers, and reads and filters it in place.
//
// [Encode] turns a vector into a chunk's bytes. [Open] wraps those bytes, usually a mapped file's, as Arrow arrays
// without copying them. A [Reader] fetches rows as vectors, and the Keep methods narrow a [Mask] by looking only
// at narrow integers and dictionary codes. A [Chunk] never changes, so any number of goroutines may share it.
//
// docs/storage-format.md specifies the bytes.
package column
