package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
)

type options struct {
	rows                             int64
	runs                             int
	parts, peers                     []string
	only                             regexp.Regexp
	cpu                              bool
	keep, binary, installed, profile string
	quiet                            time.Duration // how long a server must rest to count as settled
}

// A bench is one run.
type bench struct {
	*options
	history *history
	data    string // the loaded systems, which -keep keeps
	scratch string
	report  report
	topRate float64 // of events from Kafka, once it is measured
}

// A part measures some of the targets, and can run alone.
type part struct {
	name string
	run  func(*bench, context.Context) error
}

var (
	parts = []part{
		{"queries", (*bench).queries},
		{"upsert", (*bench).upsert},
		{"lookups", (*bench).lookups},
		{"views", (*bench).views},
		{"cores", (*bench).cores},
		{"restart", (*bench).restart},
		{"disk", (*bench).disk}, // after the others that read the shop, as it compacts it
		{"ingest", (*bench).ingest},
		{"freshness", (*bench).freshness},
		{"keys", (*bench).keys},
		{"growth", (*bench).growth},
		{"shards", (*bench).shards},
	}
	peers = []string{"duckdb", "clickhouse"}
)

func partNames() (names []string) {
	for _, p := range parts {
		names = append(names, p.name)
	}
	return names
}

func listFlag(list *[]string, name, usage string, known []string) {
	flag.Func(name, fmt.Sprintf("%s: a `list` from %s (default %s)", usage, strings.Join(known, ","), strings.Join(*list, ",")), func(text string) error {
		*list = strings.FieldsFunc(text, func(c rune) bool { return c == ',' })
		for _, item := range *list {
			if !slices.Contains(known, item) {
				return fmt.Errorf("%q is not one of %s", item, strings.Join(known, ", "))
			}
		}
		return nil
	})
}

func main() {
	log.SetFlags(log.Ltime)
	beBareConsumerIfAsked()
	o := options{parts: partNames(), peers: peers, quiet: quietTime}
	flag.Int64Var(&o.rows, "rows", 10_000_000, "live orders, after twice as many changes; every other size follows from it")
	flag.IntVar(&o.runs, "runs", 9, "the most timed runs of each query on each system")
	listFlag(&o.parts, "parts", "what to measure", partNames())
	listFlag(&o.peers, "peers", "the other systems", peers)
	flag.TextVar(&o.only, "only", regexp.MustCompile(""), "run only the queries whose names, or whose suite's, match this `regexp`")
	flag.BoolVar(&o.cpu, "cpu", false, "time queries by processor time, which a busy machine disturbs less")
	flag.StringVar(&o.keep, "keep", "", "keep the loaded data in this `folder`, and use it again in later runs")
	flag.StringVar(&o.binary, "binary", "", "the `file` to run as the server (default bin/gamay)")
	flag.StringVar(&o.installed, "installed", "bin/peers", "the `folder` that install.sh filled")
	flag.StringVar(&o.profile, "profile", "", "write a CPU profile of the last part to this `file`; the server must be built with -tags profile")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	r, err := run(ctx, &o)
	stop()
	if len(r.sections) > 0 {
		fmt.Print(r.markdown(&o))
	}
	if err == nil && r.missed() > 0 {
		err = fmt.Errorf("%d of %d targets are missed", r.missed(), len(r.targets))
	}
	if err != nil {
		log.Fatal(err)
	}
}

// run goes on after a part that fails, so the report holds what the others measured.
func run(ctx context.Context, o *options) (_ report, err error) {
	if o.rows < 20_000 || o.runs < 1 {
		return report{}, errors.New("-rows must be at least 20000, and -runs at least 1")
	}
	b := &bench{options: o, history: newHistory(o.rows, 2*o.rows)}
	if len(b.chosen(oneTableSuite, oneTable(b.history)))+len(b.chosen(joinsSuite, relational(b.history))) == 0 {
		return report{}, fmt.Errorf("no query's name matches %q", &o.only)
	}
	if b.scratch, err = os.MkdirTemp("", "gamay-bench-"); err != nil {
		return report{}, err
	}
	defer os.RemoveAll(b.scratch)
	if b.data, err = filepath.Abs(cmp.Or(o.keep, b.scratch)); err != nil {
		return report{}, err
	}
	for _, p := range parts {
		if !slices.Contains(o.parts, p.name) || ctx.Err() != nil {
			continue
		}
		log.Print("measuring: ", p.name)
		if failure := p.run(b, ctx); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", p.name, failure))
		}
	}
	return b.report, err
}
