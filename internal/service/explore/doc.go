// Package explore looks at topics and tries out configs before a table is made. It needs no hosted table and stores
// nothing, so any member of a cluster does it as a standalone server does. Secrets are shown only as masks.
//
// The console's wizard goes through it in this order: topics.go lists and samples topics, infer.go proposes a table for
// a sample, and preview.go fills that table in memory.
package explore
