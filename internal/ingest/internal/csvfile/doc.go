// Package csvfile turns a CSV file into JSON objects, and leaves converting the cells to their columns.
//
// It takes files as spreadsheets save them. The delimiter and the header are found together: they are the pair under
// which one of the first lines names the most fields that the table reads. Where a guess could misplace a value, such
// as in a row with too few cells, it stops with the line and the cause.
//
// encoding/csv is not used because it fixes the quote, has no escape character, and does not tell which cells were
// quoted, which decides whether spaces are trimmed.
//
// Start with file.go. scan.go is the grammar.
package csvfile
