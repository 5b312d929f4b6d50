// Package registry gets Avro schemas from a Confluent schema registry, each id once.
//
// It keeps two failures apart. The registry's own word that it has no such schema is a fact about the message. All
// else, a refused password or a proxy's 404 included, is an [Outage], and the message must wait.
package registry
