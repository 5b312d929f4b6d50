// Package access decides who may talk to a server: the credentials and their roles, the host names that it answers
// to, and its TLS certificate. Package web enforces the decisions.
//
// A [Keyring] is immutable but for what it remembers of bcrypt passwords. A [Watched] value follows the files that
// it was read from, and keeps the last good one through a broken edit.
//
// No error of this package repeats anything that it read, since a secret may stand where a name was expected.
//
// docs/security.md has the format of the credentials and the rules.
package access
