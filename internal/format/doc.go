// Package format has no code, only the tests of two promises about a whole data folder: that of every format version
// opens and gives the answers that it always gave, and damage to any of its files is named and harms nothing else.
//
// testdata/vN is a folder as format version N wrote it, and testdata/vN.txt is what it must answer. Neither changes
// once it is there. testdata/cluster-vN has what a cluster stores. docs/storage-format.md specifies the files.
package format
