// Package pg is what Gamay knows of PostgreSQL, apart from any table of its own: how to connect, what the catalog says
// of a source table, and what its values mean.
//
// Every connection has the same settings (connect.go), so a value has one text, whatever the database's and the role's
// defaults are and whether it comes from a query or from a slot. A [Type] turns that text into JSON that a column reads
// (types.go, text.go).
//
// [Conn.Describe] reads tables' columns, keys and partitions (tables.go), and a [Shape] tells when their rows have
// changed without a trace in the log (shape.go). What a mirror needs of the server, of a table and of a
// publication is checked, with a remedy for each lack, in server.go, check.go and publication.go.
package pg
