// Package layout has no code. Its tests hold the module to its shape: imports point down one list of layers, the
// binary builds with Go alone from any copy of the module, and other modules can import nothing but the examples.
package layout
