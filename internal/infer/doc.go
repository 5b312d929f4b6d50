// Package infer says which columns a message's row needs, for gamay mirror and for autoAddColumns.
//
// A message that carries its Kafka Connect schema gets, for each field, the column type that holds its values exactly
// and that ingest decodes. A message without one is typed by its JSON alone, and nothing is guessed: base64 stays
// text, and a count of days stays a number.
//
// Start with message.go. connect.go is the table of types, and values.go has those of bare JSON.
package infer
