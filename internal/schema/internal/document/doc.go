// Package document reads a JSON config as a tree that remembers what was asked of it.
//
// A reader walks the tree with [Node.Get] and never checks for nil or for errors: a missing key is an absent
// node, and the first complaint, prefixed with its key's path, is kept for [Node.TakeErr]. Whatever the reader
// never asked for is unknown, and [Node.Prune] removes and lists it. What is left, in the order in which it was
// written and with its scalars in their proper JSON types, is the config as it is stored and shown.
package document
