// Package broker answers SQL requests as a Pinot broker does.
//
// It reads the query options, keeps the deadline, resolves the names that package query asks about while it plans,
// hands the plan's fragments to the [Server] that holds the rows, or to a cluster's [Router], and writes the merged answer
// in Pinot's JSON. An answer is complete or it is an error; there is no partial result.
//
// Start with call.go, which is one statement on its way. catalog.go resolves its names, and explain.go, show.go and
// views.go hold the statements that are not queries. response.go writes the answer, and failure.go gives an error
// its Pinot code.
package broker
