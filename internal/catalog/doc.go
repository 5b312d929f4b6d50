// Package catalog keeps what a server was told: its schemas, its table configs, its views, and which folder holds each table.
//
// It stores texts and does not read them. A [State] is small and never changes, so an update copies it, edits the
// copy and replaces the whole in one step. [File] keeps it in one checksummed JSON file, described in file.go,
// and the room for the next copy in another (spare.go).
//
// The catalog also says which folders are rubbish. Only those are ever removed, so a catalog that is missing,
// damaged or restored from an older copy cannot cost a table its rows.
package catalog
