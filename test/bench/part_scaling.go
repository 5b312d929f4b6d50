package main

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gamay-db/gamay/test/internal/usage"
)

// scans returns the queries that read every row, of those that -only asks for.
func (b *bench) scans(h *history) []query {
	names := []string{"filtered count", "totals", "by status", "by country and channel", "daily revenue", "top products", "note search", "conditional totals"}
	all := slices.DeleteFunc(dashboard(h), func(q query) bool { return !slices.Contains(names, q.name) })
	if chosen := b.chosen(oneTableSuite, slices.Clone(all)); len(chosen) > 0 {
		return chosen
	}
	return all
}

// cores times the scans on two servers with the same files. The client only waits, so the second core is free.
func (b *bench) cores(ctx context.Context) error {
	dir, _, err := b.shop(ctx)
	if err != nil {
		return err
	}
	copied := filepath.Join(b.scratch, "copy")
	defer os.RemoveAll(copied)
	if err := os.CopyFS(copied, os.DirFS(dir)); err != nil {
		return err
	}
	return b.withSettled(ctx, dir, 2, func(two *gamayServer) error {
		return b.withSettled(ctx, copied, 1, func(one *gamayServer) error {
			runners := []runner{{"One core", one.run}, {"Two cores", two.run}}
			timings, err := b.race(ctx, b.scans(b.history), runners...)
			if err != nil {
				return err
			}
			rows := [][]string{{"Query, in ms", "One core", "Two cores", "Ratio"}}
			for _, t := range timings {
				rows = append(rows, []string{t.query, milliseconds(t.times["One core"]), milliseconds(t.times["Two cores"]), number(t.ratio("One core", "Two cores"))})
			}
			b.report.section("Scans on a second core", rows)
			b.report.atLeast("Second core: scan rate over that of one core, geometric mean", 1.6, meanRatio(timings, "One core", "Two cores"))
			return nil
		})
	})
}

// A size is what one table of the growth part measured.
type size struct {
	load   load
	scan   time.Duration
	memory int64
}

// growth fills a table of half the shop's rows and one of five times as many, each in a server of its own. To save
// time, only a fifth as many orders are updated as are left.
func (b *bench) growth(ctx context.Context) error {
	var sizes [2]size
	for i, rows := range []int64{b.rows / 2, b.rows * 5} {
		h := newHistory(rows, rows*13/10)
		err := b.withEmpty(ctx, threads, func(g *gamayServer) error {
			err := g.profiled(ctx, func() (err error) {
				sizes[i].load, err = pushAll(ctx, g, "orders", ordersSchema, ordersTable, h.changes())
				return err
			})
			if err != nil {
				return err
			}
			if err := errors.Join(g.settle(ctx, b.quiet), g.holds(ctx, h)); err != nil {
				return err
			}
			timings, err := b.race(ctx, b.scans(h), runner{ours, g.run})
			var logs float64
			for _, t := range timings {
				logs += math.Log(t.times[ours].Seconds()) / float64(len(timings))
			}
			sizes[i].scan, sizes[i].memory = time.Duration(math.Exp(logs)*float64(time.Second)), usage.AnonymousMemory(g.Pid())
			return err
		})
		if err != nil {
			return err
		}
	}
	small, large := sizes[0], sizes[1]
	rate, scan := large.load.rate()/small.load.rate(), large.scan.Seconds()/small.scan.Seconds()
	memory, stall := float64(large.memory)/float64(small.memory), large.load.LongestPush.Seconds()/small.load.LongestPush.Seconds()
	b.report.section("Ten times the rows", [][]string{
		{"Live rows", count(float64(b.rows / 2)), count(float64(b.rows * 5)), "Ratio"},
		{"Changes a second, over HTTP", count(small.load.rate()), count(large.load.rate()), number(rate)},
		{"Scans, geometric mean in ms", milliseconds(small.scan), milliseconds(large.scan), number(scan)},
		{"Resident memory less mapped files, in MiB", mebibytes(small.memory), mebibytes(large.memory), number(memory)},
		{"Longest push of 4 MiB, in ms", milliseconds(small.load.LongestPush), milliseconds(large.load.LongestPush), number(stall)},
	})
	b.report.atLeast("Ten times the rows: ingest rate, as a ratio", 0.75, rate)
	b.report.atMost("Ten times the rows: scan time, as a ratio", 10, scan)
	b.report.atMost("Ten times the rows: memory, as a ratio", 10, memory)
	// A stall that grew with the table would give 10. The longest of ten times as many pushes is longer by chance alone.
	b.report.atMost("Ten times the rows: longest ingest stall, as a ratio", 2, stall)
	return nil
}
