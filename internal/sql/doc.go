// Package sql reads Pinot's lenient SQL dialect into a syntax tree. It knows nothing of tables or types:
// package expr gives expressions their meaning, for queries and ingestion transforms alike.
//
// The tree has few kinds of node because operators are calls, under the names that Pinot gives them:
// a + 1 is plus(a, 1). AND, OR and IN hold all their operands in one call, so a long list is wide, not deep.
// No tree is taller than [Limits] allows, which lets every later stage recurse freely.
//
// Every failure that a user can cause, in any stage, is an [Error] that points into the text.
//
// Start with the tree: statement.go, query.go and ast.go. lexer.go cuts tokens, and the parse_ files descend
// from parse_statement.go without ever going back. nesting.go keeps the limit.
package sql
