package table

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestABacklogCountsAsCatchingUpUntilItEndsOrLapses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table := &Table{limits: defaultLimits}
		p := newMerger(table).pace
		want := func(after time.Duration, busy load) {
			t.Helper()
			table.stored.Add(1)
			if time.Sleep(after); p.load() != busy {
				t.Fatalf("the load is %d, not %d", p.load(), busy)
			}
		}
		want(time.Second, flowing)
		table.NoteBacklog(true)
		want(time.Second, catchingUp)
		table.NoteBacklog(false)
		want(time.Second/2, flowing)
		table.NoteBacklog(true)
		want(time.Minute, flowing)
	})
}
