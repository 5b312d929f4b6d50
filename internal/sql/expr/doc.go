// Package expr turns syntax into typed expressions and evaluates them over batches, for queries and transforms.
//
// A [Binder] settles everything that does not depend on rows: names, types, implicit casts, constant
// subexpressions. It also normalises, so that the scan can recognise what it may push down: a constant stands on
// the right of a [Compare] and has taken the column's type, BETWEEN is an [And], equalities joined by OR are an [In].
//
// An [Evaluator] computes one expression a batch at a time. Three rules hold for every node:
//
//   - A row that cannot be computed is null and has a [Fault]. The other rows are unaffected.
//   - A fault counts only if the row's result needed that operand. CASE, AND and OR tell their operands which
//     rows they will not read, which also spares those rows the costly functions.
//   - What depends on one dictionary-coded column alone is computed once for each dictionary.
//
// Start with expr.go, then binder.go and the bind_ files, then evaluator.go, compile.go and the eval_ files. Scalar
// functions and casts are in package function; those that shape the tree or need the binder, such as AND, IN and now,
// are declared in special.go. fold.go computes constants, and limits.go and meter.go bound what an expression may cost.
//
// A planner asks properties.go what it may do with an expression, and rewrites it with operands.go, replace.go,
// equality.go and lenient.go. string.go prints one exactly, readable.go for a person, and wire.go sends it to another
// process, which finds each call's function again (recipe.go).
package expr
