package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/gamay-db/gamay/test/internal/usage"
)

const (
	// threads is how many each system may use.
	threads = 2
	// A query whose turns have taken longer than turnsBudget stops after fewestRuns of them.
	turnsBudget = 2 * time.Second
	fewestRuns  = 3
)

// An outcome is one run of a query.
type outcome struct {
	answer    answer
	time, cpu time.Duration
}

// A runner is a system under the name that heads its column.
type runner struct {
	name string
	run  func(ctx context.Context, sql string) (outcome, error)
}

// timed runs a query that a process answers.
func timed(pid int, run func() (answer, error)) (outcome, error) {
	used, start := usage.ProcessorTime(pid), time.Now()
	rows, err := run()
	return outcome{rows, time.Since(start), usage.ProcessorTime(pid) - used}, err
}

// A timing is a query's median time on each system, by name.
type timing struct {
	query string
	times map[string]time.Duration
	cold  time.Duration // the first system's first run, which shows what a cache hides from the median
}

// race times queries on several systems. It leaves out those that fail, and returns their errors too.
func (b *bench) race(ctx context.Context, queries []query, runners ...runner) (timings []timing, failures error) {
	for _, q := range queries {
		if ctx.Err() != nil {
			return timings, ctx.Err()
		}
		if t, err := b.takeTurns(ctx, q, runners); err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s, %w", q.name, err))
		} else {
			timings = append(timings, t)
		}
	}
	return timings, failures
}

// takeTurns times a query. A first run, which warms each system, must give the first system's answer. Then they take
// turns, so that a noisy moment falls on all.
func (b *bench) takeTurns(ctx context.Context, q query, runners []runner) (timing, error) {
	var first outcome
	for i, r := range runners {
		got, err := r.run(ctx, q.sql)
		if i == 0 {
			first = got
		}
		if err == nil {
			err = compare(first.answer, got.answer)
		}
		if err != nil {
			return timing{}, fmt.Errorf("on %s: %w", r.name, err)
		}
	}
	samples, start := map[string][]time.Duration{}, time.Now()
	for turn := 0; turn < b.runs && (turn < fewestRuns || b.profile != "" || time.Since(start) < turnsBudget); turn++ {
		for _, r := range runners {
			got, err := r.run(ctx, q.sql)
			if err != nil {
				return timing{}, fmt.Errorf("on %s: %w", r.name, err)
			}
			samples[r.name] = append(samples[r.name], b.spent(got))
		}
	}
	t := timing{query: q.name, times: map[string]time.Duration{}, cold: b.spent(first)}
	for name, times := range samples {
		t.times[name] = median(times)
	}
	return t, nil
}

func (b *bench) spent(got outcome) time.Duration {
	if b.cpu {
		return got.cpu
	}
	return got.time
}

// ratio is one system's time over the least of some others'. It is NaN if none of those ran.
func (t timing) ratio(ours string, others ...string) float64 {
	ratio := math.NaN()
	for _, other := range others {
		if spent, ran := t.times[other]; ran {
			ratio = slices.MaxFunc([]float64{ratio, float64(t.times[ours]) / float64(spent)}, cmp.Compare) // NaN is the least
		}
	}
	return ratio
}

// meanRatio is the geometric mean of the queries' ratios.
func meanRatio(timings []timing, ours string, others ...string) float64 {
	var logs float64
	for _, t := range timings {
		logs += math.Log(t.ratio(ours, others...))
	}
	return math.Exp(logs / float64(len(timings)))
}

func median[T time.Duration | float64](values []T) T {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// await polls until something is done.
func await(ctx context.Context, limit time.Duration, done func() (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for {
		if ok, err := done(); ok || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(10 * time.Millisecond):
		}
	}
}
