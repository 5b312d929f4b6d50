// Package mongo rewrites the events of Debezium's MongoDB connector, whose documents are strings of extended JSON,
// as ordinary envelopes.
//
// Each of extended JSON's wrappers becomes the JSON that a column reads as the same value: a number with all its
// digits, epoch milliseconds, hexadecimal. Legacy, relaxed and canonical spellings give the same result, so that a key
// and its document agree.
package mongo
