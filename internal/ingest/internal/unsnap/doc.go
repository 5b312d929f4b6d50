// Package unsnap decodes Snappy, the codec of most Kafka topics, in a way that suits change events.
//
// An event repeats the long schema of the one before, which Snappy spells as dozens of copies of at most 64 bytes.
// General decoders move those eight bytes at a time. This one joins them again, and leaves room after its output so as
// to move a short element whole, whatever its length. It only tells whether it succeeded: the library's decoder is
// left to explain what is wrong.
package unsnap
