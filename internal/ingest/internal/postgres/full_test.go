package postgres

import (
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gamay-db/gamay/internal/vfs"
)

func TestAFullDiskPausesAMirrorBetweenTransactions(t *testing.T) {
	const size, reserve = 1 << 20, 64 << 10
	for seed := range uint64(5) {
		synctest.Test(t, func(t *testing.T) {
			random, fs := rand.New(rand.NewPCG(seed, 0)), vfs.NewMem()
			d, members := newDatabase(random, 60), open(fs)
			defer closeAll(members)
			fs.SetSize(size)
			fs.Fill(reserve + 2000 + random.Int64N(3000))
			a := newApplier(t.Context(), members, builtinTypes, func(uint64) {})
			defer a.close()
			ended := make(chan struct{})
			go func() {
				defer close(ended)
				for _, e := range d.send(firstLSN) {
					must(0, a.take(t.Context(), e))
					must(0, a.cut(t.Context(), false))
				}
			}()
			time.Sleep(time.Minute)
			seen, last := [tableCount]uint64{}, d.log[len(d.log)-1].commit+1
			if !d.look(t, members, &seen) || seen[0] >= last {
				t.Errorf("seed %d: on the full disk the tables are at %v, of %d", seed, seen, last)
			}
			restarted := open(fs.Kill())
			if !d.look(t, restarted, &seen) {
				t.Errorf("seed %d: a restart finds a table within a transaction, or two at different commits", seed)
			}
			closeAll(restarted)
			fs.SetSize(size)
			if <-ended; !d.look(t, members, &seen) || seen[0] != last {
				t.Errorf("seed %d: the tables end at %v, want %d", seed, seen, last)
			}
		})
	}
}
