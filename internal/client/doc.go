// Package client is how the command line talks to a server: the HTTP calls, and the config files that it sends.
//
// The server is the judge of a config. This package reads only enough of one to know where it goes, and sends its
// text as it was written.
//
// Start with client.go.
package client
