package route

import (
	"testing"
	"time"

	"github.com/gamay-db/gamay/internal/cluster/peer"
)

func TestAReplicaIsPreferredForOneTurnAtATime(t *testing.T) {
	var s shardMemory
	began := time.Now()
	for _, answer := range []struct {
		member   string
		after    time.Duration
		affinity int
	}{{"a", 0, -1}, {"a", turn, -1}, {"a", turn + 1, +1}, {"a", turn + 2, -1}, {"a", 3 * turn, +1}, {"b", 3 * turn, -1}} {
		if s.noteAnswer(answer.member, peer.Position{}, began.Add(answer.after)); s.affinity(answer.member) != answer.affinity || s.affinity("c") != 0 {
			t.Fatalf("after %+v the memory is %+v", answer, s)
		}
	}
}
