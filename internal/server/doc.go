// Package server hosts tables: it owns a data folder, keeps what runs in step with the catalog, and runs the
// parts of queries that a broker hands it.
//
// A data folder holds a lock file, catalog.json, and under tables/ one folder for each table. That folder's name
// ends in a random id, so a new table never meets the files of a deleted one.
//
// Every change takes effect at one write of the catalog, and a folder is listed there as discarded before it is made
// and again before it is removed. So after a crash a table either exists, whole, or does not, and the folders to
// clean up are known and never guessed. Changes run one at a time; queries and pushes never wait for them.
//
// A table that cannot be opened is still hosted. It answers with the cause, and can be updated or deleted.
//
// Start with server.go. schemas.go and tables.go hold the changes, and table.go one running table.
package server
