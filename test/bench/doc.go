// Bench times two suites of queries on Gamay and on DuckDB, side by side, and prints the result as Markdown: a
// dashboard over orders, and joins and windows over orders, customers and products.
//
// Gamay, the real binary with default settings, takes seeded streams of orders and customers in which a fifth of the
// keys are updated, and is timed over HTTP until its answer is decoded. DuckDB runs in this process on a checkpointed
// file that holds only the final rows. Both have two threads and get the same SQL text.
//
// Times count only where the answers are equal. Runs alternate between the two systems, and medians are compared. The
// exit status is 1 when an answer differs or a target is missed.
package main
