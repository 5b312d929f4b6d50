// Package schema turns Apache Pinot's schema and table JSON into the [Definition] that the rest of Gamay works from.
//
// [ParseSchema] and [ParseTable] each check one text, [Resolve] checks the two against each other, and [Define]
// does all three. An error names the key, as a path, and the cause. Expressions are only carried along: they are
// compiled where they are run.
//
// Every key has one of four fates. It is read; or it is accepted without effect, because it only tunes Pinot; or it
// is refused by name, because ignoring it would change results (unsupported.go has the whole list); or it is
// unknown, and then reported and dropped. Dropping matters: a stored config never gains a meaning, or becomes
// invalid, when a later release learns the key.
//
// Start with definition.go, then resolve.go. schema.go and field.go read a schema, and table.go a table config, with a
// file for each of its sections; all read through package document. tuning.go lists the keys without effect,
// settings.go fills variables in, secrets.go masks, and update.go says what may change.
package schema
