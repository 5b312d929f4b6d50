package kafka

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/gamay-db/gamay/internal/table"
)

// These report on the whole source, where others report on one broker each. They sort first.
const (
	surveyor  = math.MinInt32 + iota // the cluster and the topic
	placer                           // partitions that cannot be started
	converter                        // what records need in order to be converted
)

// longTransaction is how long a transaction may hold a partition up before that counts as a problem. A broker aborts
// one after a minute unless its producer asks for more.
const longTransaction = 90 * time.Second

// A hold is an open transaction that keeps readers at an offset.
type hold struct {
	offset      int64
	since, seen time.Time
}

// health is what a source last knew of Kafka.
type health struct {
	log *slog.Logger

	mu       sync.Mutex
	problems map[int32]error // by who met them
	stalled  []table.Cursor  // where the converter's problem arose
	firsts   map[int32]int64 // by partition, like the two below
	ends     map[int32]int64
	holds    map[int32]hold
	missed   time.Time // when an answer was first found to be late, if none has come since
}

// report records how an attempt went, unless it was cut short, and logs when that changes.
func (h *health) report(ctx context.Context, who int32, err error) {
	if ctx.Err() != nil {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	switch failing := h.problems[who] != nil; {
	case err == nil && failing:
		delete(h.problems, who)
		h.log.Info("the source has recovered")
	case err != nil:
		if !failing {
			h.log.Warn("the source is retrying", "cause", err)
		}
		if h.problems == nil {
			h.problems = map[int32]error{}
		}
		h.problems[who] = err
	}
}

func (h *health) forgetBrokers() {
	h.mu.Lock()
	defer h.mu.Unlock()
	maps.DeleteFunc(h.problems, func(who int32, _ error) bool { return who > converter })
}

// problem returns the most general of the present problems, or nil.
func (h *health) problem() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.problems) > 0 {
		return h.problems[slices.Min(slices.Collect(maps.Keys(h.problems)))]
	}
	for _, partition := range slices.Sorted(maps.Keys(h.holds)) {
		held := h.holds[partition]
		if age := held.seen.Sub(held.since); age >= longTransaction && h.ends[partition] <= held.offset {
			return fmt.Errorf("a transaction has been open at offset %d of partition %d for at least %v, and what follows cannot be read "+
				"until its producer or Kafka ends it; kafka-transactions.sh finds one that hangs", held.offset, partition, age.Round(time.Second))
		}
	}
	return nil
}

// stall records that a record cannot be converted for now. No attempt says that it can, except by moving a cursor.
func (h *health) stall(ctx context.Context, err error, at []table.Cursor) {
	h.report(ctx, converter, err)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.stalled = at
}

func (h *health) checkStall(ctx context.Context, now []table.Cursor) {
	h.mu.Lock()
	over := h.stalled != nil && !slices.EqualFunc(h.stalled, now, func(a, b table.Cursor) bool { return a.Next == b.Next })
	if over {
		h.stalled = nil
	}
	h.mu.Unlock()
	if over {
		h.report(ctx, converter, nil)
	}
}

// sawTransactions notes the partitions whose last stable offset is behind their high watermark.
func (h *health) sawTransactions(stable, watermarks map[int32]int64, now time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	holds := map[int32]hold{}
	for partition, offset := range stable {
		if offset < watermarks[partition] {
			since := now
			if before, held := h.holds[partition]; held && before.offset == offset {
				since = before.since
			}
			holds[partition] = hold{offset, since, now}
		}
	}
	h.holds = holds
}

// isHeld reports whether a transaction was open at an offset when the source last looked.
func (h *health) isHeld(partition int32, offset int64) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	held, found := h.holds[partition]
	return found && held.offset == offset
}

// forgivesLateness reports whether a question that was asked at some time, and not answered soon enough, is the first
// of its kind to a Kafka that has answered before. That says more about this machine's load than about Kafka.
func (h *health) forgivesLateness(asked time.Time) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.missed.IsZero() {
		h.missed = time.Now()
	}
	return len(h.ends) > 0 && asked.Before(h.missed)
}

// heardAll notes that every leader has answered in time.
func (h *health) heardAll() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.missed = time.Time{}
}

func (h *health) sawFirsts(firsts map[int32]int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.firsts == nil {
		h.firsts = map[int32]int64{}
	}
	maps.Copy(h.firsts, firsts)
}

func (h *health) sawEnd(partition int32, end int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ends == nil {
		h.ends = map[int32]int64{}
	}
	h.ends[partition] = end
}

func (h *health) lastBounds() (firsts, ends map[int32]int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return maps.Clone(h.firsts), maps.Clone(h.ends)
}
