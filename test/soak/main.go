// Soak keeps changing a fixed set of keys in one server, and fails if anything that the server holds keeps growing.
// Run it with `make soak`.
//
// Orders come as Debezium's events from an in-process Kafka whose leaders move, and counters as pushes into a PARTIAL
// table. Keys are deleted and come back, some messages are malformed, and a materialized view follows the orders. Every
// second the answers are held to a model, and all the while a second client reads.
//
// shop.go has the tables and their changes, checks.go the queries, gauges.go what is measured, and report.go the verdict.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gamay-db/gamay/test/internal/gamay"
)

const (
	roundsPerSecond = 10
	samplesPerRun   = 180 // at most: there is no more than one a second
)

type options struct {
	duration   time.Duration
	keys, rate int
	binary     string
}

func main() {
	log.SetFlags(log.Ltime)
	var o options
	flag.DurationVar(&o.duration, "duration", 30*time.Minute, "how long to go on")
	flag.IntVar(&o.keys, "keys", 50_000, "the orders that keep changing; there are a fifth as many counters")
	flag.IntVar(&o.rate, "rate", 5000, "changes of orders a second; counters get a fifth as many")
	flag.StringVar(&o.binary, "binary", "", "the `file` to run as the server (default bin/gamay)")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	r, err := run(ctx, o)
	stop()
	fmt.Print(r.markdown())
	if err := errors.Join(err, r.verdict()); err != nil {
		log.Fatal(err)
	}
}

// run returns what it has measured even beside an error.
func run(ctx context.Context, o options) (r report, err error) {
	if o.keys < 1000 || o.rate < 100 {
		return r, errors.New("-keys must be at least 1000, and -rate at least 100")
	}
	dir, err := os.MkdirTemp("", "gamay-soak-")
	if err != nil {
		return r, err
	}
	defer os.RemoveAll(dir)
	kafka, err := startBrokers()
	if err != nil {
		return r, err
	}
	defer kafka.close()
	server, err := gamay.Start(ctx, gamay.Command{Binary: o.binary, Args: []string{"serve", "--data-dir", dir, "--pprof"}})
	if err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()
	log.Printf("soaking %s, process %d, for %v", server.URL, server.Pid(), o.duration)
	s := newShop(server, kafka, o.keys)
	if err := s.open(ctx); err != nil {
		return r, err
	}
	group, ctx := errgroup.WithContext(ctx)
	done := make(chan struct{})
	group.Go(func() error { return s.readAlong(ctx, done) })
	group.Go(func() error {
		defer close(done)
		return s.soak(ctx, o, &r)
	})
	err = group.Wait()
	return r, err
}

// soak leaves out the rounds that a busy machine has no time for.
func (s *shop) soak(ctx context.Context, o options, r *report) error {
	rounds := time.NewTicker(time.Second / roundsPerSecond)
	defer rounds.Stop()
	began := time.Now()
	for round, sampled := 1, began; r.duration < o.duration; round++ {
		<-rounds.C
		if err := s.change(ctx, o.rate/roundsPerSecond); err != nil {
			return err
		}
		if round%roundsPerSecond != 0 {
			continue
		}
		if err := s.check(ctx); err != nil {
			return err
		}
		if err := s.kafka.forgetAndMove(); err != nil {
			return err
		}
		if r.duration = time.Since(began); time.Since(sampled) >= o.duration/samplesPerRun {
			sample, err := s.measure(ctx)
			if err != nil {
				return err
			}
			r.samples, sampled = append(r.samples, sample), time.Now()
			log.Print(sample)
		}
	}
	var err error
	r.work, err = s.work(ctx)
	return err
}
