// Package limits holds the built binary to its limits under a cap on memory: past each comes a refusal that names its
// flag, and load leads to waiting and refusals. It reads the memory of processes from /proc, and so needs Linux.
//
// The default sizes take seconds. `make test-limits` runs the full ones, which need 10 GiB each of memory and of disk.
package limits
