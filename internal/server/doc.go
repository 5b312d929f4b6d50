// Package server hosts tables: it owns a data folder, keeps what runs in step with the catalog, and runs the
// parts of queries that a broker hands it.
//
// A data folder holds a lock file, catalog.json, and under tables/ one folder for each table. That folder's name
// ends in a random id, so a new table never meets the files of a deleted one.
//
// Every change takes effect at one write of the catalog, and a folder is listed there as discarded before it is made
// and again before it is removed. So after a crash a table either exists, whole, or does not, and the folders to
// clean up are known and never guessed. Changes run one at a time; queries never wait for them, and a push
// only when it adds columns. A change that needs an answer from Kafka gets it first, except for a rebuild's swap.
//
// A table that cannot be opened is still hosted. It answers with the cause, and can be updated or deleted. What
// failed only for the state of the disk is tried again unasked (chores.go).
//
// The halves of a hybrid table are two tables here, x and x_OFFLINE, which share the schema x.
//
// Start with server.go, which opens and closes the folder, and table.go, which is one running table. The rest:
//
//	change.go        the lock that changes share, and what follows each
//	folders.go       naming, reserving and removing the tables' folders
//	tables.go        finding and deleting tables
//	configs.go       storing the schemas and configs that package define has checked; views.go does so for views
//	columns.go       autoAddColumns; pause.go, reload.go, rebuild.go and purge.go are the other ways a table changes
//	use.go           reading and pushing while changes go on; describe.go and queries.go build on it
//	backup.go        taking tables out; restore.go and restoreplan.go bring them in
//	materialized.go  the materialized views' way to the tables
//	mirrors.go       the tables that read PostgreSQL
package server
