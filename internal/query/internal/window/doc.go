// Package window declares the window functions and computes them, and any aggregate, over the frames of sorted rows.
//
// An [Evaluator] is given whole partitions, sorted and marked by package order, and works through them a batch at a
// time. For each batch it finds once where every row's partition and peers begin and end. A frame is then one span
// of rows for each row, or up to three with EXCLUDE, and a function is a plain loop over such spans. Rows that a
// function passes over, for a null or a FILTER, are taken out beforehand and the spans renumbered, so no function
// tests for them.
//
// No frame is read row by row. A count is the length of its spans, an exact sum the difference of two running
// totals, and a floating-point sum or an extreme slides along on two stacks. Any other aggregate merges the states of
// a segment tree, in the order of the rows.
//
// [Totals] serves windows that need no order at all. Start with function.go and evaluator.go.
package window
