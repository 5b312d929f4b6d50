// Package define decides what a catalog may hold. It turns schemas and table configs into definitions, and checks
// every change to them, to views and to columns, as a function of one catalog.State.
//
// It stores nothing and hosts nothing, so a standalone server and a cluster refuse the same things in the same words,
// and a cluster can run a check again when another member's change came first.
//
// A raw name is a schema's, and its tables' without _REALTIME or _OFFLINE. The two tables that may share one are halves.
//
// Start with change.go. rebuild.go is the one file that also asks Kafka.
package define
