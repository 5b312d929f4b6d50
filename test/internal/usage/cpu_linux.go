package usage

import (
	"time"

	"golang.org/x/sys/unix"
)

// ProcessorTime is what all threads of a process have used so far.
func ProcessorTime(pid int) time.Duration {
	var used unix.Timespec
	clock := int32(^pid<<3 | 2) // as clock_getcpuclockid makes it
	if err := unix.ClockGettime(clock, &used); err != nil {
		return 0
	}
	return time.Duration(used.Nano())
}
