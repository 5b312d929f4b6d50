package materialized

import (
	"fmt"

	"github.com/gamay-db/gamay/internal/sql"
)

// hold reports a view's size, and fails if the view has to go for the set to keep its bound. Views report after each
// batch, so the set overshoots by one step of growth.
func (v *View) hold(bytes int64) error {
	s := v.set
	if s.used.Add(bytes-v.bytes.Swap(bytes)) <= s.limit || bytes == 0 {
		return nil
	}
	if victim := s.victim(v); victim != v {
		victim.poke()
		return nil
	}
	return &sql.Error{
		Code: sql.ResourceLimit,
		Msg:  fmt.Sprintf("it ran out of memory at %.1f MiB, and has stopped: all views together may hold %.1f MiB", mebibytes(bytes), mebibytes(s.limit)),
		Hint: "raise --view-memory, or narrow or drop a view, and then CREATE OR REPLACE this one",
	}
}

// victim returns the view to give up: one that has never answered before one that has, and then the largest. So a new
// view that is too large cannot push out those that work.
func (s *Set) victim(asking *View) *View {
	worst := asking
	for _, v := range s.All() {
		if young, worstYoung := !v.answered.Load(), !worst.answered.Load(); v.bytes.Load() > 0 &&
			(young && !worstYoung || young == worstYoung && v.bytes.Load() > worst.bytes.Load()) {
			worst = v
		}
	}
	return worst
}

func mebibytes(bytes int64) float64 { return float64(bytes) / (1 << 20) }
