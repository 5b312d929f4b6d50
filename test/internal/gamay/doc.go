// Package gamay runs the gamay binary as a child process on loopback, and talks to it over HTTP.
package gamay
