// Package debezium knows the messages that Debezium writes: their shapes, source positions, logical types and
// placeholders. It knows nothing of tables.
//
// A [Layout] adds the paths that tell shapes apart to a table's trie, so that recognising a message costs no second
// pass. A [Reader] then scans a message and says what it is. Nothing is configured: a message is taken for an
// envelope only on evidence that a plain event would not have, and any message may be wrapped in schema and payload.
//
// Start with layout.go and reader.go. position.go reads a change's place in its log. schema.go and declared.go find
// logical types, and logical.go and infinity.go translate their values. key.go reads a record's key, header.go the
// other key of a key change, and toast.go knows placeholders.
package debezium
