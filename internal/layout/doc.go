// Package layout has no code. Its test holds the module to its shape: imports point down one list of layers, and the
// binary builds with Go alone, from any copy of the module.
package layout
