// Package function holds SQL's scalar functions and casts: what each accepts, and the kernel that computes it.
//
// A function is declared once, as a [Scalar], in the file of its family. That declaration feeds the binder, the
// evaluator and docs/functions.md, and its example runs as a test. Adding a function touches no other file.
//
// A [Kernel] fills the output of one [Frame]: a batch of flat arguments, of which constants stay single values.
// Most kernels are a function of one row wrapped in perRow. Those that queries spend their time in (arithmetic,
// numeric casts, the UTC calendar) loop over slices instead, computing garbage under nulls rather than branching.
// Either way a row that cannot be computed becomes null and is listed as a [Fault]; the other rows go on.
//
// Decimal arithmetic tries 128 bits first and big numbers after; rounding works on the stored digits.
//
// Start with declare.go and frame.go. resolve.go chooses among a function's forms; types.go has the rules of
// implicit conversion. settings.go prepares a kernel for its pattern, path or zone, and limits.go and room.go bound
// the size of results. The package knows nothing of expression trees: package expr builds and runs those.
package function
