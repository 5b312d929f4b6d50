package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/gamay-db/gamay/test/internal/gamay"
)

// The targets.
const (
	maxMeanRatio   = 1.5
	maxBytesPerKey = 32
)

type timing struct {
	query         string
	gamay, duckDB time.Duration
}

func (t timing) ratio() float64 { return t.gamay.Seconds() / t.duckDB.Seconds() }

type suiteResult struct {
	name    string
	timings []timing
}

type report struct {
	suites        []suiteResult
	runs          int
	load          loadRecord
	reused        bool
	status        gamay.Status
	memory        string
	duckDBVersion string
}

// meanRatio is the geometric mean of Gamay's times over DuckDB's.
func (r suiteResult) meanRatio() float64 {
	var logs float64
	for _, t := range r.timings {
		logs += math.Log(t.ratio())
	}
	return math.Exp(logs / float64(len(r.timings)))
}

func (r report) bytesPerKey() float64 {
	return float64(r.status.KeyIndex.Bytes) / float64(r.status.KeyIndex.Keys)
}

// misses returns an error for each target that is not met. A figure that is missing misses its target.
func (r report) misses() error {
	var missed []error
	for _, s := range r.suites {
		if mean := s.meanRatio(); math.IsNaN(mean) || mean > maxMeanRatio {
			missed = append(missed, fmt.Errorf("%s: the geometric mean is %.2f; the target is at most %v", s.name, mean, maxMeanRatio))
		}
	}
	if size := r.bytesPerKey(); math.IsNaN(size) || size > maxBytesPerKey {
		missed = append(missed, fmt.Errorf("the key index takes %.1f bytes a key; the target is at most %d", size, maxBytesPerKey))
	}
	return errors.Join(missed...)
}

func (r suiteResult) markdown() string {
	var b strings.Builder
	const row = "| %-22s | %10s | %11s | %8s |\n"
	fmt.Fprintf(&b, row, r.name, "Gamay (ms)", "DuckDB (ms)", "Ratio")
	fmt.Fprintf(&b, row, strings.Repeat("-", 22), "---------:", "----------:", "-------:")
	for _, t := range r.timings {
		fmt.Fprintf(&b, row, t.query, milliseconds(t.gamay), milliseconds(t.duckDB), fmt.Sprintf("%.2f", t.ratio()))
	}
	fmt.Fprintf(&b, row, "**Geometric mean**", "", "", fmt.Sprintf("**%.2f**", r.meanRatio()))
	return b.String()
}

func (r report) markdown() string {
	var b strings.Builder
	for _, s := range r.suites {
		b.WriteString(s.markdown() + "\n")
	}
	fmt.Fprintf(&b, "- %d live orders after %d changes; equal answers; medians of %d runs\n", r.status.Rows, r.load.Changes, r.runs)
	fmt.Fprintf(&b, "- DuckDB %s; %d threads each; %s (%d cores, %s/%s)\n", r.duckDBVersion, threads,
		procField("/proc/cpuinfo", "model name"), runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
	fmt.Fprintf(&b, "- Load over HTTP, with sealing: %.1f s, %.0f changes a second", r.load.Time.Seconds(),
		float64(r.load.Changes)/r.load.Time.Seconds())
	if r.reused {
		b.WriteString(" (in the earlier run whose data was kept)")
	}
	fmt.Fprintf(&b, "\n- Key index: %.1f bytes a key\n", r.bytesPerKey())
	fmt.Fprintf(&b, "- Server's resident anonymous memory after the queries: %s\n", r.memory)
	return b.String()
}

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.2f", d.Seconds()*1000) }

// anonymousMemory is a process's resident memory less its mapped files, which the kernel may drop at will.
func anonymousMemory(pid int) string {
	field := procField(fmt.Sprintf("/proc/%d/status", pid), "RssAnon")
	var kibibytes int64
	if _, err := fmt.Sscanf(field, "%d kB", &kibibytes); err != nil {
		return field
	}
	return fmt.Sprintf("%d MiB", kibibytes>>10)
}

// procField returns the first value of a name in one of Linux's "name: value" files.
func procField(file, name string) string {
	content, _ := os.ReadFile(file) // other systems have no such file
	for line := range strings.Lines(string(content)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return "unknown"
}
