package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"
)

const (
	probePause = 2 * time.Millisecond
	// The stream is paced, so its length is a time: a second for each million rows of the shop.
	streamTimePerRow = time.Microsecond
	// harnessBytesPerEvent is room for the broker's copy of the stream, and for garbage.
	harnessBytesPerEvent = 1000
)

// An arrival is when a batch was acknowledged, and when it was seen: by the bare consumer, or by a query.
type arrival struct{ acknowledged, seen time.Time }

// freshness produces at half the top rate, first to a bare consumer, and then to Gamay while one client sends it the
// dashboard's queries without a pause. Side by side, the bare consumer would take a fifth of the machine from Gamay, and
// its own delays would be Gamay's doing.
func (b *bench) freshness(ctx context.Context) error {
	if err := b.findTopRate(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	rate := b.topRate / 2
	events := max(int64(rate*(time.Duration(b.rows)*streamTimePerRow).Seconds()), 4*partitions*batchEvents)
	h := newHistory(events/2, events)
	stream, _ := batches(h)
	defer warmHeap(events * harnessBytesPerEvent)()

	fetched, arrivals := make([]arrival, len(stream)), make([]arrival, len(stream))
	err := withBroker(func(k *broker) error {
		group, running := errgroup.WithContext(ctx)
		group.Go(func() error { return producePaced(running, k, stream, rate, fetched) })
		group.Go(func() error { return watchBare(running, k, stream, events, fetched) })
		return group.Wait()
	})
	if err != nil {
		return err
	}
	var answered int
	err = withBroker(func(k *broker) error {
		return b.withEmpty(ctx, threads, func(g *gamayServer) error {
			schema, config := streamedOrders(k.address)
			if err := errors.Join(g.CreateTable(ctx, schema, config), g.settle(ctx, b.quiet/6)); err != nil {
				return err
			}
			group, running := errgroup.WithContext(ctx)
			seen := make(chan struct{})
			group.Go(func() error { return producePaced(running, k, stream, rate, arrivals) })
			group.Go(func() error {
				defer close(seen)
				return g.watch(running, stream, arrivals)
			})
			group.Go(func() (err error) {
				answered, err = g.keepBusy(running, dashboard(h), seen)
				return err
			})
			if err := g.profiled(ctx, group.Wait); err != nil {
				return err
			}
			if err := g.awaitEvents(ctx, events); err != nil {
				return err
			}
			return g.holds(ctx, h)
		})
	})
	if err != nil {
		return err
	}
	bare, visible := delays(stream, fetched), delays(stream, arrivals)
	row := func(name string, delays []time.Duration) []string {
		return []string{name, milliseconds(percentile(delays, 0.5)), milliseconds(percentile(delays, 0.99)), milliseconds(percentile(delays, 1))}
	}
	reached := float64(events) / arrivals[len(arrivals)-1].acknowledged.Sub(arrivals[0].acknowledged).Seconds()
	b.report.section("Freshness", [][]string{
		{"From acknowledgement, in ms", "Median", "p99", "Longest"}, row("Fetched by a bare consumer", bare), row("Visible in Gamay", visible),
	}, fmt.Sprintf("%s batches at %s events a second, while %s queries were answered.", count(float64(len(bare))), count(reached), count(float64(answered))))
	b.report.atMost("Freshness: p99 beyond a bare consumer's, in ms", 50, (percentile(visible, 0.99)-percentile(bare, 0.99)).Seconds()*1000)
	return nil
}

func withBroker(use func(*broker) error) error {
	runtime.GC()
	k, err := startBroker()
	if err != nil {
		return err
	}
	defer k.close()
	return use(k)
}

func delays(stream []batch, arrivals []arrival) (all []time.Duration) {
	for i, a := range arrivals {
		if stream[i].marker != 0 { // a consumer can have a batch before the producer has its acknowledgement
			all = append(all, max(0, a.seen.Sub(a.acknowledged)))
		}
	}
	return all
}

// warmHeap has this process touch spare memory now and keep it until release. On a virtual machine the first touch of a
// page can be so slow that the broker and the bare consumer, which share this process, stall for hundreds of ms.
func warmHeap(spare int64) (release func()) {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	const leeway = 256 << 20 // the collector aims below its limit
	percent, limit := debug.SetGCPercent(-1), debug.SetMemoryLimit(int64(stats.HeapInuse)+spare+leeway)
	pages := make([]byte, spare+leeway/2)
	for i := 0; i < len(pages); i += os.Getpagesize() {
		pages[i] = 1
	}
	runtime.GC()
	return func() {
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(limit)
	}
}

func (b *bench) findTopRate(ctx context.Context) error {
	if b.topRate > 0 {
		return nil
	}
	f, err := b.newFeed(ctx)
	if err != nil {
		return err
	}
	defer f.close()
	r, err := b.readFeed(ctx, f, threads)
	if err == nil {
		b.topRate = float64(f.history.length()) / r.time.Seconds()
	}
	return err
}

// producePaced keeps to a timetable, however far behind the consumers are.
func producePaced(ctx context.Context, k *broker, stream []batch, rate float64, arrivals []arrival) error {
	due := time.Now()
	for i, next := range stream {
		due = due.Add(time.Duration(float64(next.events) / rate * float64(time.Second)))
		time.Sleep(time.Until(due))
		if err := k.produce(ctx, next); err != nil {
			return err
		}
		arrivals[i].acknowledged = time.Now()
	}
	return nil
}

func watchBare(ctx context.Context, k *broker, stream []batch, events int64, arrivals []arrival) error {
	var ends [partitions]int64
	endingAt := map[[2]int64]int{}
	for i, next := range stream {
		ends[next.partition] += int64(next.events)
		endingAt[[2]int64{int64(next.partition), ends[next.partition] - 1}] = i
	}
	return fetch(ctx, k.address, events, func(fetches kgo.Fetches) {
		now := time.Now()
		for record := range fetches.RecordsAll() {
			if i, last := endingAt[[2]int64{int64(record.Partition), record.Offset}]; last {
				arrivals[i].seen = now
			}
		}
	})
}

// watch asks for each partition's newest row until it has seen every marker. One answer settles all the batches that it
// covers, so a stall counts for each batch that it holds up.
func (g *gamayServer) watch(ctx context.Context, stream []batch, arrivals []arrival) error {
	for oldest := 0; oldest < len(stream) && stream[oldest].marker != 0; time.Sleep(probePause) {
		got, err := g.run(ctx, fmt.Sprintf("SELECT id %% %d, max(lsn) FROM orders WHERE lsn >= %d GROUP BY id %% %[1]d LIMIT %[1]d", partitions, stream[oldest].marker))
		if err != nil {
			return err
		}
		now := time.Now()
		for _, row := range got.answer {
			for i := oldest; i < len(stream) && stream[i].marker <= row[1].integer; i++ {
				if int64(stream[i].partition) == row[0].integer && arrivals[i].seen.IsZero() {
					arrivals[i].seen = now
				}
			}
		}
		for oldest < len(stream) && !arrivals[oldest].seen.IsZero() {
			oldest++
		}
	}
	return nil
}

func (g *gamayServer) keepBusy(ctx context.Context, queries []query, stop <-chan struct{}) (answered int, err error) {
	for ; ; answered++ {
		select {
		case <-stop:
			return answered, nil
		default:
		}
		if _, err := g.run(ctx, queries[answered%len(queries)].sql); err != nil {
			return answered, err
		}
	}
}

func percentile(times []time.Duration, fraction float64) time.Duration {
	slices.Sort(times)
	return times[int(math.Ceil(fraction*float64(len(times))))-1]
}
