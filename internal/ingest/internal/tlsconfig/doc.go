// Package tlsconfig turns the ssl.* settings of Java's Kafka clients into a TLS configuration.
//
// [Read] checks the settings and whatever is written inline, and opens no file, so a table whose stores are missing
// still opens and answers queries. [Settings.Config] reads the files, and is called for each connection.
//
// A config can name any file that the server can read, and holds passwords and keys. So errors name config keys
// and never quote a value, a path, or a parser's own message.
package tlsconfig
