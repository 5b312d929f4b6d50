package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"time"

	"github.com/gamay-db/gamay/test/internal/child"
	"github.com/gamay-db/gamay/test/internal/usage"
)

const ingestRounds = 3

// A feed is a broker that holds a whole history as Debezium's events.
type feed struct {
	*broker
	history    *history
	batches    []batch
	eventBytes int64
}

// newFeed holds a tenth as many events as the shop has rows.
func (b *bench) newFeed(ctx context.Context) (f feed, err error) {
	f.history = newHistory(b.rows/20, b.rows/10)
	f.batches, f.eventBytes = batches(f.history)
	if f.broker, err = startBroker(); err != nil {
		return f, err
	}
	for _, next := range f.batches {
		if err := f.produce(ctx, next); err != nil {
			f.close()
			return f, err
		}
	}
	return f, nil
}

// A reading is what it took one consumer to read a feed.
type reading struct {
	time, cpu time.Duration
	harness   time.Duration // the processor time of this process, which is the broker too
}

// ingest lets the bare consumer, Gamay on one core and Gamay on two read the same topic in turns.
func (b *bench) ingest(ctx context.Context) error {
	f, err := b.newFeed(ctx)
	if err != nil {
		return err
	}
	defer f.close()
	consumers := []struct {
		name               string
		read               func() (reading, error)
		rate, work, others []float64
	}{
		{name: "Bare consumer", read: func() (reading, error) { return f.readBare(ctx) }},
		{name: "Gamay, one core", read: func() (reading, error) { return b.readFeed(ctx, f, 1) }},
		{name: "Gamay, two cores", read: func() (reading, error) { return b.readFeed(ctx, f, 2) }},
	}
	events := float64(f.history.length())
	for range min(b.runs, ingestRounds) {
		for i := range consumers {
			c := &consumers[i]
			r, err := c.read()
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			c.rate, c.work = append(c.rate, events/r.time.Seconds()), append(c.work, events/r.cpu.Seconds())
			c.others = append(c.others, r.harness.Seconds()/r.time.Seconds())
		}
	}
	rows := [][]string{{"Consumer", "Events a second", "Events a CPU-second", "Cores that broker and harness took"}}
	for _, c := range consumers {
		rows = append(rows, []string{c.name, count(median(c.rate)), count(median(c.work)), number(median(c.others))})
	}
	b.report.section("Ingest from Kafka", rows, fmt.Sprintf("%s events of %s bytes on average.", count(events), count(float64(f.eventBytes))))
	bare, one, two := consumers[0], consumers[1], consumers[2]
	b.topRate = median(two.rate)
	b.report.atLeast("Ingest: events a CPU-second over a bare consumer's", 0.6, median(two.work)/median(bare.work))
	b.report.atLeast("Second core: ingest rate over that of one core", 1.6, median(two.rate)/median(one.rate))
	return nil
}

func (f feed) readBare(ctx context.Context) (reading, error) {
	self, err := os.Executable()
	if err != nil {
		return reading{}, err
	}
	cmd := exec.CommandContext(ctx, self, bareArgument, f.address, strconv.FormatInt(f.history.length(), 10))
	cmd.Env, cmd.Stderr, cmd.SysProcAttr = append(os.Environ(), fmt.Sprint("GOMAXPROCS=", threads)), os.Stderr, child.Tied()
	start, harness := time.Now(), usage.ProcessorTime(os.Getpid())
	if err := cmd.Run(); err != nil {
		return reading{}, err
	}
	return reading{time.Since(start), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), usage.ProcessorTime(os.Getpid()) - harness}, nil
}

// readFeed times a new server from the table's creation until the last event is visible. Its processor time is that of
// the whole process, from start to exit.
func (b *bench) readFeed(ctx context.Context, f feed, cores int) (r reading, err error) {
	var server *gamayServer
	err = b.withEmpty(ctx, cores, func(g *gamayServer) error {
		server = g
		schema, config := streamedOrders(f.address)
		err := g.profiled(ctx, func() error {
			start, harness := time.Now(), usage.ProcessorTime(os.Getpid())
			if err := g.CreateTable(ctx, schema, config); err != nil {
				return err
			}
			err := g.awaitEvents(ctx, f.history.length())
			r.time, r.harness = time.Since(start), usage.ProcessorTime(os.Getpid())-harness
			return err
		})
		if err != nil {
			return err
		}
		return g.holds(ctx, f.history)
	})
	if err == nil {
		r.cpu = server.ProcessorTime()
	}
	return r, err
}

// awaitEvents returns once the orders table has read so many events.
func (g *gamayServer) awaitEvents(ctx context.Context, events int64) error {
	var read int64
	var trouble string
	err := await(ctx, 3*time.Minute, func() (bool, error) {
		status, err := g.Status(ctx, "orders")
		read, trouble = 0, cmp.Or(status.IngestionStatus.ErrorMessage, trouble)
		for _, p := range status.Partitions {
			read += p.NextOffset
		}
		return read >= events, err
	})
	if err != nil {
		return fmt.Errorf("%d of %d events were read, with the status %q: %w", read, events, trouble, err)
	}
	return nil
}
