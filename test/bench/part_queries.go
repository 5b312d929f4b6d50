package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The names that head the systems' columns.
const (
	ours       = "Gamay"
	duck       = "DuckDB"
	plain      = "ClickHouse"
	replacing  = "ClickHouse FINAL"
	appendOnly = "Append-only"
)

const (
	oneTableSuite = "One table"
	joinsSuite    = "Joins and windows"
)

// chosen returns the queries of a suite that -only asks for.
func (b *bench) chosen(suite string, queries []query) []query {
	return slices.DeleteFunc(queries, func(q query) bool { return !b.only.MatchString(suite) && !b.only.MatchString(q.name) })
}

func (b *bench) queries(ctx context.Context) (err error) {
	single, joined := b.chosen(oneTableSuite, oneTable(b.history)), b.chosen(joinsSuite, relational(b.history))
	var peers, final []runner
	if slices.Contains(b.peers, "duckdb") {
		d, openErr := b.openDuckDB(ctx)
		if openErr != nil {
			return openErr
		}
		defer func() { err = errors.Join(err, d.close()) }()
		peers = append(peers, runner{duck, d.run})
	}
	if slices.Contains(b.peers, "clickhouse") {
		c, openErr := b.openClickHouse(ctx)
		if openErr != nil {
			return openErr
		}
		defer func() { err = errors.Join(err, c.close()) }()
		peers, final = append(peers, runner{plain, c.run}), []runner{{replacing, c.runFinal}}
	}
	for _, peer := range peers {
		version, err := peer.run(ctx, "SELECT version()")
		if err != nil {
			return err
		}
		b.report.versions = append(b.report.versions, peer.name+" "+strings.TrimPrefix(version.answer[0][0].text, "v"))
	}
	return b.withShop(ctx, func(g *gamayServer) error {
		runners := append([]runner{{ours, g.run}}, peers...)
		return g.profiled(ctx, func() error {
			return errors.Join(b.raceOneTable(ctx, single, slices.Concat(runners, final)), b.raceJoins(ctx, joined, runners))
		})
	})
}

func (b *bench) raceOneTable(ctx context.Context, queries []query, runners []runner) error {
	timings, err := b.race(ctx, queries, runners...)
	if len(timings) == 0 {
		return err
	}
	b.report.timings(oneTableSuite, timings, runners, duck, plain)
	if err == nil && len(runners) > 1 { // a mean without the queries that failed would flatter
		worst := slices.MaxFunc(timings, func(x, y timing) int {
			return cmp.Compare(x.ratio(ours, duck, plain), y.ratio(ours, duck, plain))
		})
		b.report.atMost("One-table queries over the faster of DuckDB and ClickHouse, geometric mean", 0.5, meanRatio(timings, ours, duck, plain))
		b.report.atMost(fmt.Sprintf("The worst of them (%s)", worst.query), 1.5, worst.ratio(ours, duck, plain))
	}
	return err
}

func (b *bench) raceJoins(ctx context.Context, queries []query, runners []runner) error {
	timings, err := b.race(ctx, queries, runners...)
	if len(timings) == 0 {
		return err
	}
	b.report.timings(joinsSuite, timings, runners, duck)
	if err == nil && slices.Contains(b.peers, "duckdb") {
		b.report.atMost("Joins and windows over DuckDB, geometric mean", 1, meanRatio(timings, ours, duck))
	}
	return err
}

// upsert times the one-table queries on the shop, and on an append-only table that was given only its final rows.
func (b *bench) upsert(ctx context.Context) error {
	var filled load
	dir, err := b.stored("append-only", &filled, func(dir string) error {
		return b.withGamay(ctx, dir, threads, func(g *gamayServer) (err error) {
			filled, err = pushAll(ctx, g, "orders", ordersSchema, appendOnlyTable, b.history.final())
			return errors.Join(err, g.settle(ctx, b.quiet))
		})
	})
	if err != nil {
		return err
	}
	return b.withShop(ctx, func(g *gamayServer) error {
		return b.withSettled(ctx, dir, threads, func(other *gamayServer) error {
			// The key index would hide some of the cost of dead rows.
			scans := slices.DeleteFunc(b.chosen(oneTableSuite, oneTable(b.history)), func(q query) bool { return strings.Contains(q.sql, "WHERE id ") })
			runners := []runner{{ours, g.run}, {appendOnly, other.run}}
			timings, err := b.race(ctx, scans, runners...)
			if err != nil || len(timings) == 0 {
				return err
			}
			status, err := g.Status(ctx, "orders")
			if err != nil {
				return err
			}
			b.report.timings("Upsert and append-only", timings, runners, appendOnly)
			b.report.remark(fmt.Sprintf("The upsert table's own merges had left %s dead rows.", count(float64(status.Storage.DeadRows))))
			b.report.atMost("Upsert table over an append-only table, geometric mean", 1.15, meanRatio(timings, ours, appendOnly))
			return nil
		})
	})
}
