// Package split finds the messages in the body of a push: one object, an array of them, or a run of them, one a
// line or pretty-printed.
//
// It only cuts. Whether a piece is a valid message is for the decoder to say, in parallel, so a body of JSON Lines
// costs one search for a newline per message here. Outside an array, text that is not JSON is cut off as a piece of
// its own and the rest goes on. Inside one there is no telling where the next message starts, and splitting stops.
package split
