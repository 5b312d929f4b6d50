// Bench times dashboard queries on Gamay and on DuckDB, side by side, and prints the result as Markdown.
//
// Gamay, the real binary with default settings, takes a seeded stream of orders in which a fifth of the keys are
// updated, and is timed over HTTP until its answer is decoded. DuckDB runs in this process on a checkpointed file that
// holds only the final rows. Both have two threads and get the same SQL text.
//
// Times count only where the answers are equal. Runs alternate between the two systems, and medians are compared. The
// exit status is 1 when an answer differs or a target is missed.
package main
