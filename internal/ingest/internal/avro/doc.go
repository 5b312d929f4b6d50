// Package avro turns Avro's binary encoding into the JSON that Kafka Connect's JsonConverter writes with schemas on
// and decimal.format=NUMERIC, so that all that follows needs to know one format.
//
// hamba/avro parses a schema, which is then compiled to a tree of nodes. A message is walked once beside that tree and
// written straight out: the library's readers would build Go values first. Every length in a message is checked
// against the bytes that are left, and the nesting and size of the output are bounded.
//
// Start with schema.go, then decode.go. connect.go writes the schema block, and container.go reads files.
package avro
