// Package mirror turns Kafka topics and PostgreSQL tables into typed upsert tables, for gamay mirror.
//
// [Plan] samples each topic and decides its table, or why it gets none; it needs no server. [Create] then stores the
// tables that the server lacks, and never changes one that it has. Whatever a person should know on the way is kept
// in the [Match], for the command to print.
//
// Start with plan.go. Package propose makes a table of the samples, and columns.go applies the options to it.
// postgres.go plans from a database's catalog in place of samples.
package mirror
