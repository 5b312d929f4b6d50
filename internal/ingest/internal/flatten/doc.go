// Package flatten applies complexTypeConfig, and fills the implicit columns m__KEYS and m__VALUES.
//
// Pinot replaces a message's nested objects with names such as a.b.c. Here the message keeps its members, so that a
// Debezium envelope is still recognised, and its row gains those flat names that the table reads. The schema block
// gains their types, and a delete's before and key gain them too. Only an unnested array is taken out, since each of
// its rows would otherwise carry all the others.
//
// A [Plan] works backward from the names to the paths that give them, so a message is walked only along those.
//
// Start with plan.go, then walk.go and flattener.go.
package flatten
