//go:build !linux

package main

import "time"

// processorTime is known only on Linux.
func processorTime(int) time.Duration { return 0 }
