package web

// A role is what a caller may do. Each includes those before it.
type role int

const (
	anyone role = iota
	reader
	writer
	admin
)
