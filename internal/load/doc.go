// Package load is gamay load: it reads files, and pushes their rows to a table in batches.
//
// Files are read here and not in the server, so their size has no limit, and each batch that is acknowledged says
// exactly how far a file has come. One batch is read while the one before is pushed. Package ingest reads JSON, CSV and
// Avro, as it does for the server. Parquet is read only here, which keeps a damaged file's claims on memory away from
// the server.
//
// Start with load.go.
package load
