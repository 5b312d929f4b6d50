// Package mirror turns Kafka topics into typed upsert tables, for gamay mirror.
//
// [Plan] samples each topic and decides its table, or why it gets none; it needs no server. [Create] then stores the
// tables that the server lacks, and never changes one that it has. Whatever a person should know on the way is kept
// in the [Topic], for the command to print.
//
// Start with plan.go. Package propose makes a table of the samples, and columns.go applies the options to it.
package mirror
