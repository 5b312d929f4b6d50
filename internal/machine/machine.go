// Package machine says how much memory the process may use, and shares it out.
//
// Whatever grows with the load, and not with the data, has a bound for the whole process that is a part of [Memory].
// Queries and views have flags for theirs. The others are the constants of shares.go, so that one page shows how they
// add up. Work that can wait for its memory takes it from a [Budget].
package machine

import (
	"os"
	"runtime/debug"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/pbnjay/memory"
)

// Memory returns the least of the machine's memory, the control group's limit and GOMEMLIMIT, as they were at first.
func Memory() int64 { return usable() }

var usable = sync.OnceValue(func() int64 {
	usable := uint64(debug.SetMemoryLimit(-1))
	if machine := memory.TotalMemory(); machine > 0 {
		usable = min(usable, machine)
	}
	if group, err := memlimit.FromCgroup(); err == nil {
		usable = min(usable, group)
	}
	return int64(usable)
})

// PaceCollector has garbage collected before it fills the machine or the control group, unless GOMEMLIMIT says when.
// Left alone, Go lets the heap grow to twice what is live, whatever there is room for.
func PaceCollector() {
	if room := Memory(); os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(room / 100 * collectorPercent)
	}
}
