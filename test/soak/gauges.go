package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gamay-db/gamay/test/internal/usage"
)

const mebibyte = 1 << 20

// A gauge is something that must level off. It may rise by a tenth, and by slack, which covers its noise.
type gauge struct {
	name  string
	slack float64
	read  func(*reading) float64
}

var gauges = []gauge{
	{"Live heap, MiB", 1, func(r *reading) float64 { return r.metric("go_memstats_heap_alloc_bytes") / mebibyte }},
	{"Resident memory without files, MiB", 4, func(r *reading) float64 { return float64(usage.AnonymousMemory(r.pid)) / mebibyte }},
	{"Disk, MiB", 1, func(r *reading) float64 { return r.metric("gamay_disk_used_bytes") / mebibyte }},
	{"Goroutines", 2, func(r *reading) float64 { return r.metric("go_goroutines") }},
	{"Open files", 2, func(r *reading) float64 { return r.metric("process_open_fds") }},
	{"Mappings", 2, func(r *reading) float64 { return float64(usage.Mappings(r.pid)) }},
	{"Query time, against the control", 0.1, func(r *reading) float64 { return r.queryRatio }},
}

// A reading is what the gauges are read from.
type reading struct {
	pid        int
	metrics    map[string]float64
	queryRatio float64
	missing    []string // metrics that were asked for in vain, and would seem level for ever
}

func (r *reading) metric(name string) float64 {
	value, found := r.metrics[name]
	if !found {
		r.missing = append(r.missing, name)
	}
	return value
}

// A sample has a value for each gauge.
type sample []float64

func (s sample) String() string { return fmt.Sprintf("%.2f", []float64(s)) }

func (s *shop) measure(ctx context.Context) (values sample, err error) {
	r := reading{pid: s.Pid()}
	if r.queryRatio, err = s.queryRatio(ctx); err != nil {
		return nil, err
	}
	for range 2 { // the second collection empties the pools
		if _, err := s.Get(ctx, "/debug/pprof/heap?gc=1"); err != nil {
			return nil, err
		}
	}
	if r.metrics, err = s.metrics(ctx); err != nil {
		return nil, err
	}
	for _, g := range gauges {
		values = append(values, g.read(&r))
	}
	if r.missing != nil {
		return nil, fmt.Errorf("/metrics lacks %s", strings.Join(r.missing, ", "))
	}
	return values, nil
}

// metrics returns the server's figures by name, each added up over its labels.
func (s *shop) metrics(ctx context.Context) (map[string]float64, error) {
	text, err := s.Get(ctx, "/metrics")
	sums := map[string]float64{}
	for line := range strings.Lines(string(text)) {
		if value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' ')+1:]), 64); err == nil && line[0] != '#' {
			sums[line[:strings.IndexAny(line, "{ ")]] += value
		}
	}
	return sums, err
}

// queryRatio is what queries of the orders cost, against the same queries of a table that never changes. A busy
// machine slows both alike, and the least of a few runs leaves out a merge that runs beside one.
func (s *shop) queryRatio(ctx context.Context) (float64, error) {
	var sums [2]time.Duration
	for _, sql := range []string{
		"SELECT country, count(*), sum(cents) FROM %s GROUP BY country",
		"SELECT id FROM %s ORDER BY cents DESC LIMIT 10",
		"SELECT count(*) FROM %s WHERE reference LIKE '%%77%%'",
		"SELECT sum(jsonExtractScalar(attributes, '$.weight', 'LONG')) FROM %s",
	} {
		for i, table := range []string{"orders", "control"} {
			var costs [3]time.Duration
			for run := range costs {
				began := s.clock()
				if _, err := s.Query(ctx, fmt.Sprintf(sql, table), "timeoutMs=60000"); err != nil {
					return 0, err
				}
				costs[run] = s.clock() - began
			}
			sums[i] += slices.Min(costs[:])
		}
	}
	return float64(sums[0]) / float64(sums[1]), nil
}

// clock is the server's processor time, or where that is unknown the time of day.
func (s *shop) clock() time.Duration {
	if used := usage.ProcessorTime(s.Pid()); used > 0 {
		return used
	}
	return time.Duration(time.Now().UnixNano())
}

// work describes what the server has been through.
func (s *shop) work(ctx context.Context) (string, error) {
	metrics, err := s.metrics(ctx)
	return fmt.Sprintf("%d events for %d orders, %d pushed rows for %d counters, %.0f rejections, %.0f merges, %d checks against the model, "+
		"and %.0f s of the server's processor time", s.position, len(s.orders), s.pushed, len(s.counters), metrics["gamay_ingest_rejected_total"],
		metrics["gamay_table_merges_total"], s.checks, metrics["process_cpu_seconds_total"]), err
}
