package main

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

// check holds the server to the model. The literals differ each time, so that a cache without a bound would grow.
func (s *shop) check(ctx context.Context) error {
	s.checks++
	id, below, weight := s.random.IntN(len(s.orders)), s.random.Int64N(10_000), s.random.Int64N(100)
	totals := make([][]int64, countries)
	for country := range totals {
		totals[country] = []int64{int64(country), 0, 0, 0}
	}
	var cheap, light, counters, hits int64
	for _, o := range s.orders {
		if !o.exists {
			continue
		}
		t := totals[o.country]
		t[1], t[2], t[3] = t[1]+1, t[2]+o.cents, max(t[3], o.cents)
		if o.cents < below {
			cheap++
		}
		if o.weight() <= weight {
			light++
		}
	}
	for _, n := range s.counters {
		counters, hits = counters+min(n, 1), hits+n
	}
	var one [][]int64
	if o := s.orders[id]; o.exists {
		one = [][]int64{{int64(id), o.cents}}
	}
	for _, q := range []struct {
		sql  string
		want [][]int64
	}{
		{"SELECT country, orders, cents, dearest FROM totals ORDER BY country", totals},
		{totalsQuery + " ORDER BY country", totals},
		{fmt.Sprintf("SELECT id, cents FROM orders WHERE id = %d", id), one},
		{fmt.Sprintf("SELECT id, cents FROM orders WHERE reference = 'ref-%d' AND regexpLike(reference, '-%[1]d$') AND id = %d + 0", s.orders[id].version, id), one},
		{fmt.Sprintf("SELECT count(*) FROM orders WHERE cents < %d", below), [][]int64{{cheap}}},
		{fmt.Sprintf("SELECT count(*) FROM orders WHERE jsonExtractScalar(attributes, '$.weight', 'LONG') <= %d", weight), [][]int64{{light}}},
		{"SELECT count(*), sum(hits) FROM counters", [][]int64{{counters, hits}}},
	} {
		if err := s.expect(ctx, q.sql, q.want, "waitForSource=true"); err != nil {
			return err
		}
	}
	switch status, err := s.Status(ctx, "orders"); {
	case err != nil:
		return err
	case status.Rejected != s.malformedEvents:
		return fmt.Errorf("%d events were rejected, of %d malformed ones", status.Rejected, s.malformedEvents)
	}
	return nil
}

func (s *shop) expect(ctx context.Context, sql string, want [][]int64, options ...string) error {
	answer, err := s.Query(ctx, sql, append(options, "timeoutMs=60000")...)
	if err != nil {
		return fmt.Errorf("%s: %w", sql, err)
	}
	same := func(cell json.RawMessage, want int64) bool {
		var got float64 // as sums are
		return json.Unmarshal(cell, &got) == nil && got == float64(want)
	}
	if !slices.EqualFunc(answer.Rows, want, func(row []json.RawMessage, want []int64) bool { return slices.EqualFunc(row, want, same) }) {
		return fmt.Errorf("%s: got %s, want %v", sql, answer.Rows, want)
	}
	return nil
}

// readAlong keeps snapshots pinned across seals and merges, and checks that none shows a key twice.
func (s *shop) readAlong(ctx context.Context, done <-chan struct{}) error {
	for {
		select {
		case <-done:
			return nil
		case <-time.After(200 * time.Millisecond):
		}
		if err := s.expect(ctx, "SELECT count(*) - count(DISTINCT id) FROM orders", [][]int64{{0}}); err != nil {
			return err
		}
	}
}
