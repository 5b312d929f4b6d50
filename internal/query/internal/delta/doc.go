// Package delta keeps the answer of a query up to date from the changes to its tables.
//
// [Prepare] binds a query and refuses the shapes that cannot be kept (shape.go). A [Circuit] is its operators with
// their state. Rows pass through them in batches, each row with a weight: how many copies of it came, or, if negative,
// went. An update is one row of each sign, and filling a new circuit is a change like any other. No row goes before it
// has come, which every operator may rely on and must preserve.
//
// Where one row can cost many, updates of columns that the query does not read stop at the scan (unchanged.go).
// Filters and projections keep nothing (stage.go). A join keeps both its inputs (join.go). An aggregate keeps a state
// for each group (groups.go, call.go): exact totals, a heap for min and max, and the members of a collection. State is
// slices of numbers, indexed by the ids that an interner gives to encoded rows, so the garbage collector has little to scan.
//
// The answer is stored as a table's is: blocks that only grow, with bitmaps of the rows that are gone (output.go).
// After each round of changes it is published as a snapshot, which queries read like any other.
//
// A row on which an expression fails is counted instead of passed on, and is taken off the count when it goes
// (faults.go).
//
// Start with circuit.go.
package delta
