package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"syscall"
)

type options struct {
	rows         int64
	runs         int
	only         regexp.Regexp
	keep, binary string
}

func main() {
	var o options
	flag.Int64Var(&o.rows, "rows", 10_000_000, "live orders; there is a customer for every ten")
	flag.IntVar(&o.runs, "runs", 11, "timed runs of each query on each system")
	flag.TextVar(&o.only, "only", regexp.MustCompile(""), "run only the queries whose names, or whose suite's, match this `regexp`")
	flag.StringVar(&o.keep, "keep", "", "keep the loaded data under this `folder`, and use it again in later runs")
	flag.StringVar(&o.binary, "binary", "", "the `file` to run as the server (default bin/gamay)")
	flag.Parse()

	log.SetFlags(0)
	log.SetPrefix("bench: ")
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, &o)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, o *options) (err error) {
	if o.rows < 1000 || o.runs < 1 {
		return errors.New("-rows must be at least 1000, and -runs at least 1")
	}
	chosen := suites(o.rows, &o.only)
	if len(chosen) == 0 {
		return fmt.Errorf("no query's name matches %q", &o.only)
	}
	dir := o.keep
	if dir == "" {
		if dir, err = os.MkdirTemp("", "gamay-bench-"); err != nil {
			return err
		}
		defer os.RemoveAll(dir)
	}
	s, err := openSystems(ctx, o.binary, dir, o.rows)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.close()) }()

	r, err := benchmark(ctx, s, chosen, o.runs)
	if err != nil {
		return err
	}
	fmt.Print(r.markdown())
	return r.misses()
}

func benchmark(ctx context.Context, s *systems, suites []suite, runs int) (r report, err error) {
	log.Print("comparing answers")
	for _, suite := range suites {
		for _, q := range suite.queries {
			err = errors.Join(err, s.check(ctx, q))
		}
	}
	if err != nil {
		return r, err
	}
	log.Print("timing")
	r = report{runs: runs, load: s.load, reused: s.reused}
	for _, suite := range suites {
		result := suiteResult{name: suite.name}
		for _, q := range suite.queries {
			t, err := s.measure(ctx, q, runs)
			if err != nil {
				return r, err
			}
			result.timings = append(result.timings, t)
		}
		r.suites = append(r.suites, result)
	}
	r.memory = anonymousMemory(s.gamay.Pid())
	if r.status, err = s.gamay.Status(ctx, "orders"); err != nil {
		return r, err
	}
	r.duckDBVersion, err = s.duckDB.version(ctx)
	return r, err
}
