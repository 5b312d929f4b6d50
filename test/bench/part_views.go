package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/gamay-db/gamay/test/internal/usage"
)

const (
	totalsPerCountry  = "SELECT country, count(*) AS orders, sum(quantity) AS items, sum(amount) AS spent FROM orders GROUP BY country"
	totalsPerCustomer = "SELECT customer_id, count(*) AS orders, sum(quantity) AS items, sum(amount) AS spent FROM orders GROUP BY customer_id"
	patience          = "timeoutMs=600000"
)

func (b *bench) views(ctx context.Context) error {
	return errors.Join(b.withShop(ctx, func(g *gamayServer) error { return b.readViews(ctx, g) }), b.ingestWithView(ctx))
}

// readViews builds both views over the shop, and reads them in turns with their queries. It leaves the shop without them.
func (b *bench) readViews(ctx context.Context, g *gamayServer) error {
	rows := [][]string{{"Read", "The query, in ms", "The view, in ms", "Ratio", "Build, in s", "View's rows", "View's memory, in MiB"}}
	for i, c := range []struct{ name, view, reading string }{
		{"Totals per country", totalsPerCountry, "SELECT * FROM %s ORDER BY country"},
		{"The ten customers who bought most", totalsPerCustomer, "SELECT * FROM %s ORDER BY items DESC, customer_id LIMIT 10"},
	} {
		built, err := timed(g.Pid(), func() (answer, error) { return nil, errors.Join(g.createView(ctx, c.view), g.awaitView(ctx)) })
		if err != nil {
			return err
		}
		over := func(name, source string) runner {
			return runner{name, func(ctx context.Context, sql string) (outcome, error) { return g.run(ctx, fmt.Sprintf(sql, source)) }}
		}
		t, err := b.takeTurns(ctx, query{name: c.name, sql: c.reading}, []runner{over("query", "("+c.view+")"), over("view", "totals")})
		var status struct{ Rows, Bytes int64 }
		body, statusErr := g.Get(ctx, "/views/totals")
		_, dropErr := g.Query(ctx, "DROP MATERIALIZED VIEW totals")
		if err := errors.Join(err, statusErr, json.Unmarshal(body, &status), dropErr); err != nil {
			return err
		}
		rows = append(rows, []string{
			c.name, milliseconds(t.times["query"]), milliseconds(t.times["view"]), number(t.ratio("query", "view")),
			number(b.spent(built).Seconds()), count(float64(status.Rows)), mebibytes(status.Bytes),
		})
		if i == 0 {
			b.report.atLeast("Materialized view: time of totals per country over that of reading their view", 50, t.ratio("query", "view"))
		}
	}
	b.report.section("Reading materialized views", rows)
	return nil
}

func (g *gamayServer) createView(ctx context.Context, sql string) error {
	_, err := g.Query(ctx, "CREATE OR REPLACE MATERIALIZED VIEW totals AS "+sql)
	return err
}

func (g *gamayServer) awaitView(ctx context.Context) error {
	_, err := g.Query(ctx, "SELECT count(*) FROM totals", "waitForSource=true", patience)
	return err
}

// ingestWithView reads one topic with and without the view of totals per customer, in turns.
func (b *bench) ingestWithView(ctx context.Context) error {
	f, err := b.newFeed(ctx)
	if err != nil {
		return err
	}
	defer f.close()
	var rates, work [2][]float64
	events := float64(f.history.length())
	for range min(b.runs, ingestRounds) {
		for i, withView := range []bool{false, true} {
			took, err := b.readFeedInto(ctx, f, withView)
			if err != nil {
				return err
			}
			rates[i], work[i] = append(rates[i], events/took.time.Seconds()), append(work[i], events/took.cpu.Seconds())
		}
	}
	b.report.section("Ingest with a materialized view", [][]string{
		{"Table", "Events a second", "Events a CPU-second"},
		{"Alone", count(median(rates[0])), count(median(work[0]))},
		{"With totals per customer", count(median(rates[1])), count(median(work[1]))},
	}, "The time ends once the view has caught up.")
	if b.cpu {
		rates = work
	}
	b.report.atLeast("Materialized view: ingest rate with totals per customer over that without", 0.5, median(rates[1])/median(rates[0]))
	return nil
}

// readFeedInto times a new table until it, and its view if it has one, show the last event.
func (b *bench) readFeedInto(ctx context.Context, f feed, withView bool) (took outcome, err error) {
	err = b.withEmpty(ctx, threads, func(g *gamayServer) error {
		schema, config := streamedOrders(f.address)
		err := g.profiled(ctx, func() error {
			start, used := time.Now(), usage.ProcessorTime(g.Pid())
			err := g.CreateTable(ctx, schema, config)
			if err == nil && withView {
				err = g.createView(ctx, totalsPerCustomer)
			}
			if err == nil {
				err = g.awaitEvents(ctx, f.history.length())
			}
			if err == nil && withView {
				err = g.awaitView(ctx)
			}
			took.time, took.cpu = time.Since(start), usage.ProcessorTime(g.Pid())-used
			return err
		})
		if err != nil || !withView {
			return errors.Join(err, g.holds(ctx, f.history))
		}
		got, err := g.run(ctx, "SELECT * FROM totals ORDER BY customer_id")
		want, wantErr := g.run(ctx, totalsPerCustomer+" ORDER BY customer_id")
		return errors.Join(err, wantErr, compare(got.answer, want.answer), g.holds(ctx, f.history))
	})
	return took, err
}
