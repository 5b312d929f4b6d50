package kafka

import (
	"context"
	"log/slog"
	"maps"
	"math"
	"slices"
	"sync"
)

// surveyor reports on the cluster and the topic, where others report on one broker each. It sorts first.
const surveyor = math.MinInt32

// health is what a source last knew of Kafka.
type health struct {
	log *slog.Logger

	mu       sync.Mutex
	problems map[int32]error // by who met them
	ends     map[int32]int64 // by partition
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
	maps.DeleteFunc(h.problems, func(who int32, _ error) bool { return who != surveyor })
}

// problem returns the most general of the present problems, or nil.
func (h *health) problem() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.problems) == 0 {
		return nil
	}
	return h.problems[slices.Min(slices.Collect(maps.Keys(h.problems)))]
}

func (h *health) sawEnd(partition int32, end int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ends == nil {
		h.ends = map[int32]int64{}
	}
	h.ends[partition] = end
}

func (h *health) lastEnds() map[int32]int64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	return maps.Clone(h.ends)
}
