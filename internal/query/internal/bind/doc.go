// Package bind turns a parsed query into a plain plan. It settles every name, type and cast, so that no later stage
// guesses, and it is where a mistake in a query gets its position and a near name.
//
// It builds a tree of package logical, in which columns have identities and subqueries become joins. query.go starts
// at a query's body, and select.go goes through a SELECT clause by clause. from.go and the files beside it make
// a scope (scope.go): the columns that names mean until rows are grouped. Afterwards they mean keys and aggregates
// (grouping.go). clause.go binds one expression in either, and collects its subqueries and window functions,
// which become operators below it.
package bind
