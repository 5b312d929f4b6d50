// Package index builds and reads the indexes of one column of one block.
//
// Pinot's five kinds take three forms. [Runs] lists a block's rows by value, and serves as the inverted, the range
// and the sorted index. A [Bloom] filter rules a block out. [Documents] holds the frequent paths of a JSON column, each
// as a [Path]: a column of raw values, on which a [Match] answers JSON_MATCH. A [Cache] keeps the paths that a file
// lacks, once a query has extracted them.
//
// A scan of packed values takes microseconds, so [Build] stores nothing where an index could never win, and a lookup
// declines where it would lose. No index changes an answer.
//
// docs/indexes.md is the user's view, and docs/storage-format.md specifies the bytes.
package index
