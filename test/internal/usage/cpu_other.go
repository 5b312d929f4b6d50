//go:build !linux

package usage

import "time"

// ProcessorTime is known only on Linux.
func ProcessorTime(int) time.Duration { return 0 }
