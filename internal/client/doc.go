// Package client is how the command line talks to a server: the HTTP calls, and the config files that it sends.
//
// The server is the judge of a config. This package reads only enough of one to know where it goes, and sends its
// text as it was written.
//
// Start with client.go, which sends a request, and errors.go, which explains a failed one. config_files.go reads what
// gamay apply is given, and each other file has the calls of one subject.
package client
