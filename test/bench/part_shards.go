package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gamay-db/gamay/test/internal/stack"
	"github.com/gamay-db/gamay/test/internal/usage"
)

const (
	patientQuery = "timeoutMs=600000"
	// The aggregate whose traffic is measured, and the rows that it reads.
	shippedStates = `SELECT status, count(*), sum(amount), avg(quantity) FROM orders GROUP BY status ORDER BY status`
	shippedRows   = `SELECT status, amount, quantity FROM orders`
)

// A layout is some processes that hold the orders together.
type layout struct {
	name   string
	shards int
	front  *gamayServer // which takes the requests
	pids   []int
	filled bool
}

// shards gives one topic to a standalone server and to clusters of 1, 2 and 4 shards, each shard on a server of its own. They
// all share this machine's cores, so only processor time says anything.
func (b *bench) shards(ctx context.Context) error {
	f, err := b.newFeed(ctx)
	if err != nil {
		return err
	}
	defer f.close()
	return b.withEmpty(ctx, threads, func(g *gamayServer) (err error) {
		layouts := []*layout{{name: "Standalone", shards: 1, front: g, pids: []int{g.Pid()}}}
		for _, shards := range []int{1, 2, 4} {
			cluster, startErr := stack.StartCluster(ctx, stack.ClusterOptions{Binary: b.binary, Env: []string{
				fmt.Sprint("GOMAXPROCS=", threads), fmt.Sprint("GAMAY_MAX_RESULT_ROWS=", b.rows),
			}})
			if startErr != nil {
				return startErr
			}
			defer func() { err = errors.Join(err, cluster.Close()) }()
			l, err := populate(ctx, cluster, shards)
			if err != nil {
				return err
			}
			layouts = append(layouts, l)
		}
		if err := b.shardedIngest(ctx, f, layouts); err != nil {
			return err
		}
		return errors.Join(b.shardedQueries(ctx, f.history, layouts), b.shipping(ctx, layouts[1:]))
	})
}

func populate(ctx context.Context, cluster *stack.Cluster, shards int) (*layout, error) {
	front, err := cluster.Add(ctx, "broker", "controller,broker")
	if err != nil {
		return nil, err
	}
	l := &layout{name: fmt.Sprint(shards, " shards"), shards: shards, front: &gamayServer{Server: front.Server}, pids: []int{cluster.Etcd.Pid(), front.Pid()}}
	if shards == 1 {
		l.name = "1 shard"
	}
	for i := range shards {
		server, err := cluster.Add(ctx, fmt.Sprint("server-", i), "server")
		if err != nil {
			return nil, err
		}
		l.pids = append(l.pids, server.Pid())
	}
	return l, nil
}

func (l *layout) processorTime() (sum time.Duration) {
	for _, pid := range l.pids {
		sum += usage.ProcessorTime(pid)
	}
	return sum
}

func (l *layout) run(ctx context.Context, sql string) (outcome, error) {
	used := l.processorTime()
	got, err := l.front.run(ctx, sql)
	got.cpu = l.processorTime() - used
	return got, err
}

// fill makes the table anew, and returns the processor time from its creation until it holds the whole topic and has
// come to rest. Layouts leave unequal shares of their seals and indexes for after the last event.
func (l *layout) fill(ctx context.Context, f feed, quiet time.Duration) (time.Duration, error) {
	if l.filled {
		if _, err := l.front.Delete(ctx, "/tables/orders"); err != nil {
			return 0, err
		}
	}
	l.filled = true
	schema, config := streamedOrders(f.address)
	config = strings.Replace(config, "{", fmt.Sprintf(`{"segmentsConfig": {"shards": %d}, `, l.shards), 1)
	used := l.processorTime()
	if err := l.front.CreateTable(ctx, schema, config); err != nil {
		return 0, err
	}
	// One query waits, since polling the status would cost more with more shards.
	if _, err := l.front.Query(ctx, "SELECT count(*) FROM orders", "waitForSource=true", patientQuery); err != nil {
		return 0, err
	}
	// By the mean, since even idle processes use a little.
	if err := settle(ctx, quiet, func() time.Duration { return l.processorTime() / time.Duration(len(l.pids)) }); err != nil {
		return 0, err
	}
	return l.processorTime() - used, l.front.holds(ctx, f.history)
}

func (b *bench) shardedIngest(ctx context.Context, f feed, layouts []*layout) error {
	spent := make([][]time.Duration, len(layouts))
	for range min(b.runs, ingestRounds) {
		for i, l := range layouts {
			used, err := l.fill(ctx, f, b.quiet)
			if err != nil {
				return fmt.Errorf("%s: %w", l.name, err)
			}
			spent[i] = append(spent[i], used)
		}
	}
	events, ratios := float64(f.history.length()), []float64(nil)
	rows := [][]string{{"Layout", "CPU per event, in µs", "Over 1 shard"}}
	for i, l := range layouts {
		ratios = append(ratios, median(spent[i]).Seconds()/median(spent[1]).Seconds())
		rows = append(rows, []string{l.name, number(median(spent[i]).Seconds() * 1e6 / events), number(ratios[i])})
	}
	b.report.section("Ingest into shards", rows, count(events)+" events. Each shard has one replica, on a server of its own. "+
		"Processor time is summed over the servers, the broker and etcd.")
	b.report.atMost("Shards: ingest CPU per event over that of one shard, the worse of 2 and 4", 1.2, slices.Max(ratios[2:]))
	return nil
}

func (b *bench) shardedQueries(ctx context.Context, h *history, layouts []*layout) error {
	runners, head := []runner(nil), []string{"Query, in ms of CPU"}
	for _, l := range layouts {
		runners, head = append(runners, runner{l.name, l.run}), append(head, l.name)
	}
	byCPU := *b.options
	byCPU.cpu = true
	timings, err := (&bench{options: &byCPU}).race(ctx, dashboard(h), runners...)
	rows, means := [][]string{head}, []string{"**Over 1 shard, geometric mean**"}
	for _, t := range timings {
		row := []string{t.query}
		for _, l := range layouts {
			row = append(row, milliseconds(t.times[l.name]))
		}
		rows = append(rows, row)
	}
	for _, l := range layouts {
		means = append(means, number(meanRatio(timings, l.name, layouts[1].name)))
	}
	b.report.section("Queries over shards", append(rows, means), count(float64(b.rows/20))+" live rows. All layouts give the same answers.")
	return err
}

func (b *bench) shipping(ctx context.Context, clusters []*layout) error {
	rows, worst := [][]string{{"Bytes that the broker receives", "For an aggregate by status", "For the rows that it reads"}}, 0.0
	for _, l := range clusters {
		states, statesErr := l.shipped(ctx, shippedStates)
		all, allErr := l.shipped(ctx, shippedRows)
		if err := errors.Join(statesErr, allErr); err != nil {
			return fmt.Errorf("%s: %w", l.name, err)
		}
		rows, worst = append(rows, []string{l.name, count(states), count(all)}), max(worst, states/all)
	}
	b.report.section("What servers send", rows)
	b.report.atMost("Shards: bytes sent for an aggregate over those for its rows", 0.01, worst)
	return nil
}

func (l *layout) shipped(ctx context.Context, sql string) (bytes float64, err error) {
	const metric = "gamay_peer_received_bytes_total"
	before, beforeErr := l.front.Metric(ctx, metric)
	_, err = l.front.Query(ctx, sql, patientQuery)
	after, afterErr := l.front.Metric(ctx, metric)
	if err = errors.Join(beforeErr, err, afterErr); err == nil && after == before {
		err = errors.New("the broker counted no bytes")
	}
	return after - before, err
}
