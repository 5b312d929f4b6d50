// Package scan reads the rows of a snapshot that pass a plan's predicates.
//
// [Blocks] lists the work: the blocks that statistics and the key index (look_up.go) cannot rule out. A [Scanner], one
// to a core, then takes a block at a time. It starts from a mask of the live rows, and narrows that in steps:
//
//  1. by the block's indexes (index_probes.go);
//  2. by the [Cutoff] of a bounded sort above (top.go);
//  3. on packed values, dictionary codes and stored text, without decoding them (in_place.go, kernels.go);
//  4. by the keys that a join above has a match for (join_filter.go);
//  5. by evaluating what predicates remain, on the rows that are left (filter.go).
//
// Only then does it fetch the other columns. Those that come out of a JSON column are made in json_columns.go.
//
// Predicates run in the order that has lately been cheapest (filter_order.go), and no answer depends on it: a row on
// which one faults fails the query only if nothing else removes the row.
//
// Start with scanner.go.
package scan
