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
	"slices"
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
	flag.Int64Var(&o.rows, "rows", 10_000_000, "live rows in the table")
	flag.IntVar(&o.runs, "runs", 11, "timed runs of each query on each system")
	flag.TextVar(&o.only, "only", regexp.MustCompile(""), "run only the queries whose names match this `regexp`")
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
	queries := slices.DeleteFunc(dashboard(o.rows), func(q query) bool { return !o.only.MatchString(q.name) })
	if len(queries) == 0 {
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

	r, err := benchmark(ctx, s, queries, o.runs)
	if err != nil {
		return err
	}
	fmt.Print(r.markdown())
	return r.misses()
}

func benchmark(ctx context.Context, s *systems, queries []query, runs int) (r report, err error) {
	log.Print("comparing answers")
	for _, q := range queries {
		err = errors.Join(err, s.check(ctx, q))
	}
	if err != nil {
		return r, err
	}
	log.Print("timing")
	r = report{runs: runs, load: s.load, reused: s.reused}
	for _, q := range queries {
		t, err := s.measure(ctx, q, runs)
		if err != nil {
			return r, err
		}
		r.timings = append(r.timings, t)
	}
	r.memory = anonymousMemory(s.gamay.Pid())
	if r.status, err = s.gamay.Status(ctx, "orders"); err != nil {
		return r, err
	}
	r.duckDBVersion, err = s.duckDB.version(ctx)
	return r, err
}
