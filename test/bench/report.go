package main

import (
	"cmp"
	"fmt"
	"math"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/gamay-db/gamay/test/internal/usage"
)

// A report is the result of a run, as the sections of docs/performance.md.
type report struct {
	versions []string // of the peers
	targets  []target
	sections []string
}

type target struct {
	measure, goal, measured string
	met                     bool
}

// atMost records a figure against its target. One that is missing, as NaN, misses it.
func (r *report) atMost(measure string, limit, figure float64) {
	r.targets = append(r.targets, target{measure, fmt.Sprint("at most ", limit), number(figure), figure <= limit && !math.IsInf(figure, 0)})
}

func (r *report) atLeast(measure string, limit, figure float64) {
	r.targets = append(r.targets, target{measure, fmt.Sprint("at least ", limit), number(figure), figure >= limit && !math.IsInf(figure, 0)})
}

func (r *report) missed() (count int) {
	for _, t := range r.targets {
		if !t.met {
			count++
		}
	}
	return count
}

// section adds a table, whose first row is its head, and some sentences below it.
func (r *report) section(title string, rows [][]string, remarks ...string) {
	r.sections = append(r.sections, "### "+title+"\n\n"+markdownTable(rows))
	for _, text := range remarks {
		r.remark(text)
	}
}

// remark adds a paragraph to the last section.
func (r *report) remark(text string) { r.sections[len(r.sections)-1] += "\n" + text + "\n" }

// timings adds the times of queries, with Gamay's ratio to the fastest of its rivals. Gamay is the first runner.
func (r *report) timings(title string, timings []timing, runners []runner, rivals ...string) {
	head, means := []string{"Query, in ms", "First run", ours}, []string{"**Gamay over it, geometric mean**", "", ""}
	var losses []string
	for _, system := range runners[1:] {
		head, means = append(head, system.name), append(means, number(meanRatio(timings, ours, system.name)))
		var lost []string
		for _, t := range timings {
			if ratio := t.ratio(ours, system.name); ratio > 1 {
				lost = append(lost, fmt.Sprintf("%s (%.2f)", t.query, ratio))
			}
		}
		losses = append(losses, fmt.Sprintf("Lost to %s: %s.", system.name, cmp.Or(strings.Join(lost, ", "), "none")))
	}
	rows := [][]string{append(head, "Ratio")}
	for _, t := range timings {
		row := []string{t.query, milliseconds(t.cold)}
		for _, system := range runners {
			row = append(row, milliseconds(t.times[system.name]))
		}
		rows = append(rows, append(row, number(t.ratio(ours, rivals...))))
	}
	rows = append(rows, append(means, "**"+number(meanRatio(timings, ours, rivals...))+"**"))
	rival := strings.Join(rivals, " or ")
	if len(rivals) > 1 {
		rival += ", whichever is faster"
	}
	r.section(title, rows, append([]string{"The first run is Gamay's. The ratio is its median over that of " + rival + "."}, losses...)...)
}

func (r *report) markdown(o *options) string {
	var memory int64
	_, _ = fmt.Sscan(usage.ProcField("/proc/meminfo", "MemTotal"), &memory) // 0 where it is unknown
	text := fmt.Sprintf("Measured on %d cores of %s with %.0f GiB, on %s/%s, at %s live orders. Versions: %s.\n\n",
		runtime.NumCPU(), usage.ProcField("/proc/cpuinfo", "model name"), float64(memory)/(1<<20), runtime.GOOS, runtime.GOARCH,
		count(float64(o.rows)), strings.Join(append([]string{"Go " + strings.TrimPrefix(runtime.Version(), "go")}, r.versions...), ", "))
	if o.cpu {
		text += "The times of queries are processor times.\n\n"
	}
	rows := [][]string{{"Measure", "Target", "Measured", "Result"}}
	for _, t := range r.targets {
		result := "**missed**"
		if t.met {
			result = "met"
		}
		rows = append(rows, []string{t.measure, t.goal, t.measured, result})
	}
	return text + strings.Join(append([]string{"### Targets\n\n" + markdownTable(rows)}, r.sections...), "\n")
}

// markdownTable aligns the first column left and the others right.
func markdownTable(rows [][]string) string {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, text := range row {
			widths[i] = max(widths[i], len(text), 3)
		}
	}
	var b strings.Builder
	for n, row := range rows {
		fmt.Fprintf(&b, "| %-*s |", widths[0], row[0])
		for i := 1; i < len(row); i++ {
			fmt.Fprintf(&b, " %*s |", widths[i], row[i])
		}
		if n == 0 {
			b.WriteString("\n| " + strings.Repeat("-", widths[0]) + " |")
			for _, width := range widths[1:] {
				b.WriteString(" " + strings.Repeat("-", width-1) + ": |")
			}
		}
		b.WriteString("\n")
	}
	return b.String()
}

func number(x float64) string {
	switch {
	case math.IsNaN(x):
		return "-"
	case x != 0 && math.Abs(x) < 0.001:
		return strconv.FormatFloat(x, 'f', -int(math.Floor(math.Log10(math.Abs(x)))), 64)
	case x != 0 && math.Abs(x) < 0.1:
		return fmt.Sprintf("%.3f", x)
	}
	return fmt.Sprintf("%.2f", x)
}

// count rounds to a whole number, with commas.
func count(x float64) string {
	digits := strconv.FormatFloat(x, 'f', 0, 64)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func milliseconds(d time.Duration) string { return number(d.Seconds() * 1000) }

func mebibytes(bytes int64) string { return fmt.Sprintf("%.1f", float64(bytes)/(1<<20)) }
