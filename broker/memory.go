package broker

import (
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/pbnjay/memory"
)

// usableMemory returns the least of the machine's memory, the control group's limit and GOMEMLIMIT.
func usableMemory() int64 {
	usable := uint64(debug.SetMemoryLimit(-1))
	if machine := memory.TotalMemory(); machine > 0 {
		usable = min(usable, machine)
	}
	if group, err := memlimit.FromCgroup(); err == nil {
		usable = min(usable, group)
	}
	return int64(usable)
}
