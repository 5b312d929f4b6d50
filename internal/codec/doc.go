// Package codec holds what the files of a data folder have in common: the header with the format version, the checksum,
// the encoding of numbers, strings and JSON, and the errors for a file that cannot be trusted.
//
// docs/storage-format.md specifies the bytes.
package codec
