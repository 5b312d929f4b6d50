// Package codec holds what a table's files have in common: the header with the format version, the checksum,
// the encoding of numbers and strings, and the errors for a file that cannot be trusted.
//
// docs/storage-format.md specifies the bytes.
package codec
