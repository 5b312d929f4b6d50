// Package jsontext writes JSON by appending to a buffer, for the packages that turn other formats into it.
package jsontext
