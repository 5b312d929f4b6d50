// Package machine says how much of the machine the process may use, for the limits that default to a share of it.
package machine

import (
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/pbnjay/memory"
)

// Memory returns the least of the machine's memory, the control group's limit and GOMEMLIMIT.
func Memory() int64 {
	usable := uint64(debug.SetMemoryLimit(-1))
	if machine := memory.TotalMemory(); machine > 0 {
		usable = min(usable, machine)
	}
	if group, err := memlimit.FromCgroup(); err == nil {
		usable = min(usable, group)
	}
	return int64(usable)
}
