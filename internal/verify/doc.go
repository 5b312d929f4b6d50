// Package verify compares an upsert table with the PostgreSQL table that it copies, and mends the keys that differ.
//
// Package compare does the search. This one gives it its two sides, both as plain SQL, so it runs wherever both can be
// reached: in a command that was given the source's URL, or in the server, which alone knows a mirror's password.
//
//	catalog.go    what PostgreSQL says of the source table
//	plan.go       which column is compared with which, and what cannot be
//	encodings.go  SQL that turns a source value into the exact text (package checksum) of what Gamay should hold
//	calibrate.go  which of several encodings a connector has used
//	source.go     PostgreSQL's side
//	copy.go       Gamay's side
//	repair.go     the events that mend rows, and their place among the stream's
//
// Start with verify.go.
package verify
