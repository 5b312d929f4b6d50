package server

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/gamay-db/gamay/internal/vfs"
)

// An activity is what a schedule has asked of the server. A table's background work falls to whichever is under way.
type activity string

const (
	creating   activity = "create"
	ingesting  activity = "ingest"
	sealing    activity = "seal"
	merging    activity = "merge"
	reloading  activity = "reload"
	rebuilding activity = "rebuild"
	purging    activity = "purge"
	backingUp  activity = "backup"
	restoring  activity = "restore"
	recovering activity = "recovery"
	closing    activity = "close"
	resting    activity = "rest"
)

var (
	logOps        = []vfs.Op{vfs.OpWrite, vfs.OpSync}
	checkpointOps = slices.Concat(logOps, []vfs.Op{vfs.OpCreate, vfs.OpRename, vfs.OpSyncDir, vfs.OpRemove})
	allOps        = slices.Concat(checkpointOps, []vfs.Op{vfs.OpMkdir, vfs.OpTruncate})

	// opsOf has the operations that each activity does, at every one of which each class of fault has to strike.
	opsOf = map[activity][]vfs.Op{
		creating: allOps, ingesting: checkpointOps, sealing: checkpointOps, merging: checkpointOps, reloading: checkpointOps,
		rebuilding: allOps, purging: checkpointOps, backingUp: checkpointOps, restoring: allOps, closing: logOps,
		recovering: slices.Concat(logOps, []vfs.Op{vfs.OpMkdir, vfs.OpSyncDir, vfs.OpRemove, vfs.OpTruncate}),
	}
)

// A class is a kind of fault.
type class string

const (
	crash  class = "crash"     // a power cut that leaves what was synced, one that also leaves any of the rest, or a kill
	broken class = "I/O error" // at one operation, or at the next few too
	full   class = "full disk" // the same for ENOSPC or EDQUOT, or someone takes the last byte for a while
)

var classes = []class{crash, broken, full}

// An aim is where a fault is to strike.
type aim struct {
	activity activity
	op       vfs.Op // empty for any
	class    class
}

func allAims() (aims []aim) {
	for _, a := range slices.Sorted(maps.Keys(opsOf)) {
		for _, op := range opsOf[a] {
			for _, c := range classes {
				aims = append(aims, aim{a, op, c})
			}
		}
	}
	return aims
}

// A tally counts the faults that have struck.
type tally struct {
	mu   sync.Mutex
	hits map[aim]int
}

func (t *tally) add(a aim) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.hits[a]++
}

func (t *tally) missed() []aim {
	return slices.DeleteFunc(allAims(), func(a aim) bool { return t.hits[a] > 0 })
}

func (t *tally) String() string {
	byClass, byActivity, rarest := map[class]int{}, map[activity]int{}, allAims()[0]
	for a, n := range t.hits {
		byClass[a.class] += n
		byActivity[a.activity] += n
	}
	for _, a := range allAims() {
		if t.hits[a] < t.hits[rarest] {
			rarest = a
		}
	}
	return fmt.Sprintf("faults %v, during %v; the rarest of %d aims is %v, with %d", byClass, byActivity, len(allAims()), rarest, t.hits[rarest])
}

// begin enters an activity, and may lay a fault in its way.
func (r *schedule) begin(a activity) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.activity, r.armed = a, nil
	r.trace = append(r.trace, string(a))
	ops := opsOf[a]
	switch dice := r.luck.IntN(9); {
	case r.calm || len(ops) == 0:
	case a == r.aim.activity && !r.struck:
		r.armed, r.spared = &r.aim, r.luck.IntN(3)*r.luck.IntN(2)
	case a == creating && r.luck.IntN(8) > 0: // every schedule has some
	case dice < 3:
		r.armed, r.spared = &aim{a, ops[r.luck.IntN(len(ops))], classes[r.luck.IntN(len(classes))]}, r.luck.IntN(4)
	case dice < 5:
		r.armed, r.spared = &aim{a, "", classes[r.luck.IntN(len(classes))]}, r.luck.IntN(1+r.luck.IntN(50))
	}
}

// hook stands before each operation of the schedule's disk.
func (r *schedule) hook(op vfs.Op, path string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.wreck != nil:
		return syscall.EIO // the process is dead, and only its goroutines have yet to end
	case r.lasts > 0:
		r.lasts--
		return r.refuseLocked()
	case r.armed == nil || r.armed.op != "" && r.armed.op != op:
		return nil
	case r.spared > 0:
		r.spared--
		return nil
	}
	hit := aim{r.activity, op, r.armed.class}
	r.tally.add(hit)
	r.armed, r.struck = nil, r.struck || hit == r.aim
	r.trace = append(r.trace, fmt.Sprintf("[%s at %s %s]", hit.class, op, path[strings.LastIndexByte(path, '/')+1:]))
	switch r.lasts = r.luck.IntN(2) * r.luck.IntN(8); hit.class {
	case crash:
		r.crashLocked()
		return syscall.EIO
	case broken:
		r.errno, r.hurt = syscall.EIO, true
	case full:
		if r.errno = []syscall.Errno{syscall.ENOSPC, syscall.EDQUOT}[r.luck.IntN(2)]; r.luck.IntN(3) == 0 {
			r.fillLocked(time.Duration(1+r.luck.IntN(20)) * time.Millisecond)
		}
	}
	return r.refuseLocked()
}

func (r *schedule) refuseLocked() error {
	if r.troubled = true; r.errno != syscall.EIO && r.activity == recovering && !r.rebooted {
		for _, s := range r.subjects {
			s.unproven = true
		}
	}
	return r.errno
}

// fillLocked has someone take all the room, for a while.
func (r *schedule) fillLocked(while time.Duration) {
	disk := r.disk
	disk.Fill(0)
	r.filling.Go(func() {
		time.Sleep(while)
		disk.SetSize(diskSize)
	})
}

// crashLocked ends the process: what it shows now it has promised, and nothing that it does afterwards counts.
func (r *schedule) crashLocked() {
	r.lookLocked()
	switch r.rebooted = true; r.luck.IntN(4) {
	case 0:
		r.wreck, r.rebooted = r.disk.Kill(), false
		r.trace = append(r.trace, "[kill]")
	case 1:
		r.wreck = r.disk.Crash(nil)
	default:
		r.wreck = r.disk.Crash(r.luck)
	}
}
