// Package join pairs the rows of two inputs: it holds one, the build side, and streams the other, the probe side,
// past it.
//
// A [Builder] on each core copies the build rows that it is given. [Join.Build] makes one [Table] of them, which
// never changes afterwards, so a [Prober] on each core reads it without locks. The one exception is a bit for each
// build row that has found a match, from which [Prober.Finish] gives the rest of a right or full join.
//
// An index turns a key into a number, and the number into the rows that have the key. Integers that lie close together
// are bits of a bitmap, and a key's number is how many bits are set before its own. The columns are stored in the order
// of the numbers, so one lookup in a structure that fits the processor's cache finds the rows. Several integers are
// packed into one, and other keys are hashed. A join without keys has one number for all rows, which makes it a nested
// loop over the same code. Inequalities narrow a key's rows further: see nearest.go for ASOF, ranges.go for BETWEEN and
// extremes.go for ALL. In sieve.go a table tells the scans of the probe side which rows can match.
//
// Probing is a step at a time over a whole batch: numbers, then pairs of rows, then the condition, then the columns.
// Each step is a short loop whose cache misses overlap. Kinds that need one match stop looking at the first.
//
// Keys compare as in package group: all NaNs are one key, and so are both zeros. No structure holds a pointer for each
// row, and all that grow with the rows are charged.
//
// Start with join.go, table.go and probe.go.
package join
