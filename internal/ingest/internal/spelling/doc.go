// Package spelling rewrites the numbers and dates in a file's rows, as people write them, into what columns read.
//
// It goes by the type of the column that takes a field, so text is never touched. A value that has one reading, such
// as 12,5 or 31/01/2024, is taken as it is, and is evidence of how the file writes those that have two, such as 1,234
// or 01/02/2024. Without evidence, or with evidence for both, reading stops and names the setting that decides. A value
// that has no reading is left for its column to reject.
//
// Start with reader.go, then convention.go.
package spelling
