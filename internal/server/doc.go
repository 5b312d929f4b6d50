// Package server hosts tables: it owns a data folder, keeps what runs in step with the catalog, and runs the
// parts of queries that a broker hands it.
//
// A data folder holds a lock file, catalog.json, and under tables/ one folder for each table. That folder's name
// ends in a random id, so a new table never meets the files of a deleted one.
//
// Every change takes effect at one write of the catalog, and a folder is listed there as discarded before it is made
// and again before it is removed. So after a crash a table either exists, whole, or does not, and the folders to
// clean up are known and never guessed. Changes run one at a time; queries never wait for them, and a push
// only when it adds columns.
//
// A table that cannot be opened is still hosted. It answers with the cause, and can be updated or deleted. What
// failed only for the state of the disk is tried again unasked (chores.go).
//
// The halves of a hybrid table are two tables here, x and x_OFFLINE, which share the schema x.
//
// Start with server.go. configs.go stores the schemas and configs that package define has checked, and table.go is
// one running table. columns.go, pause.go, reload.go, rebuild.go and purge.go each hold one other way in which a table
// changes. backup.go and restore.go take tables out and bring them in. materialized.go connects the
// materialized views to them, and mirrors.go the PostgreSQL sources.
package server
