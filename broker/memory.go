package broker

import (
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/pbnjay/memory"
)

// Memory returns the bytes that queries hold now, and the most that they may.
func (b *Broker) Memory() (used, limit int64) { return b.engine.Memory() }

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
