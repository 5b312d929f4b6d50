// Package shell is gamay sql: it cuts text into statements, sends them to a server, and prints the answers.
//
// A cell is never read as a number, so every digit that the server sent is printed. Whatever came from data is made
// printable before it reaches a terminal.
//
// Start with shell.go. prompt.go is the interactive loop, and format.go lists the forms of output.
package shell
