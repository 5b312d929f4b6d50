package live

import (
	"bytes"
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

var seed = flag.Uint64("seed", 1, "the seed of the workload")

// A plant is both sources, with every route from them into Gamay.
type plant struct {
	sources []*source
	routes  []*route
}

// TestReplica compares after each stage, because the last one's snapshot would mend what an earlier one broke.
func TestReplica(t *testing.T) {
	postgres := newSource(live.Postgres, "public", postgresColumns, *seed)
	maria := newSource(live.MariaDB, "shop", mariaDBColumns, *seed)
	p := plant{sources: []*source{postgres, maria}, routes: []*route{
		{name: "postgres_schemas", source: postgres, schemas: true, partitions: 4, mirrored: true},
		{name: "postgres_bare", source: postgres, partitions: 1},
		{name: "postgres_flat", source: postgres, schemas: true, partitions: 3, flatten: "rewrite"},
		{name: "mariadb_schemas", source: maria, schemas: true, partitions: 1, mirrored: true},
		{name: "mariadb_bare", source: maria, partitions: 4},
		{name: "mariadb_flat", source: maria, partitions: 1, flatten: "tombstone"},
	}}
	execute(t, live.Postgres, "CREATE TYPE state AS ENUM ('new', 'paid')")
	p.eachSource(t, (*source).create)
	for _, r := range p.routes {
		execute(t, r.source.Database, "CREATE TABLE "+r.signals()+signalColumns)
		r.gamay = serve(t, r.name)
	}
	for i, r := range p.routes {
		r.connect(t, 100+i)
	}
	for _, r := range p.routes {
		r.awaitSnapshot(t, "Initial")
		r.createTables(t)
	}
	p.eachSource(t, (*source).round)
	p.compare(t, "a snapshot and changes")

	for _, r := range p.routes {
		check(t, live.Connect.Checkpoint(ctx, r.name))
	}
	p.eachSource(t, (*source).round, (*source).truncate, (*source).writeHugeRow)
	p.crashGamay(t)
	p.compare(t, "a truncate and a crash of Gamay")

	// PostgreSQL's changes come last, since a key change that is cut in half is hardest on its large values.
	maria.round(t)
	postgres.round(t)
	live.Connect.Kill()
	p.eachSource(t, (*source).round)
	check(t, live.Connect.Start(ctx))
	p.compare(t, "a crash of Connect and its replay")

	for _, r := range p.routes {
		r.widen(t)
	}
	p.eachSource(t, (*source).addColumn, (*source).round)
	for _, r := range p.routes {
		r.signalSnapshot(t)
	}
	p.crashGamay(t)
	for _, r := range p.routes {
		r.awaitSnapshot(t, "Incremental")
	}
	p.compare(t, "an added column and an incremental snapshot")
	p.verify(t)

	for _, r := range p.routes {
		r.checkCoverage(t)
		if *capture {
			r.capture(t)
		}
		check(t, live.Connect.Delete(ctx, r.name))
	}
}

func (p plant) eachSource(t *testing.T, steps ...func(*source, *testing.T)) {
	for _, step := range steps {
		for _, s := range p.sources {
			step(s, t)
		}
	}
}

// crashGamay kills each server while changes to its source are on their way, and starts it again after more.
func (p plant) crashGamay(t *testing.T) {
	for _, s := range p.sources {
		routes := slices.DeleteFunc(slices.Clone(p.routes), func(r *route) bool { return r.source != s })
		s.round(t)
		for _, r := range routes {
			r.gamay.kill()
		}
		s.round(t)
		for _, r := range routes {
			r.gamay.start(t)
		}
	}
}

// compare holds every table to its source. A route that differs does not stop the others.
func (p plant) compare(t *testing.T, stage string) {
	for _, s := range p.sources {
		s.mark(t, stage)
	}
	for _, r := range p.routes {
		if err := r.awaitMark(stage); err != nil {
			t.Fatalf("%s, after %s: %v", r.name, stage, err)
		}
	}
	marked := time.Now()
	t.Run("after "+stage, func(t *testing.T) {
		for _, r := range p.routes {
			t.Run(r.name, func(t *testing.T) { r.compare(t, marked) })
		}
	})
}

// checkCoverage fails if the topics lack one of the things that the workload is there to cause.
func (r *route) checkCoverage(t *testing.T) {
	items, err := live.Kafka.Read(ctx, r.topic("items"))
	check(t, err)
	want := func(what string, least int, records []*kgo.Record, matches func(*kgo.Record) bool) {
		if found := len(slices.DeleteFunc(slices.Clone(records), func(record *kgo.Record) bool { return !matches(record) })); found < least {
			t.Errorf("%s carried %d of %s; want %d or more", r.name, found, what, least)
		}
	}
	holds := func(text string) func(*kgo.Record) bool {
		return func(record *kgo.Record) bool { return bytes.Contains(record.Value, []byte(text)) }
	}
	changesKey := func(record *kgo.Record) bool {
		return slices.ContainsFunc(record.Headers, func(h kgo.RecordHeader) bool { return h.Key == "__debezium.oldkey" })
	}
	want("key changes", 1, items, changesKey)
	want("an incremental snapshot's rows", 1, items, holds(`snapshot":"incremental"`))
	want("the huge row's insert and its replay", 2, items, func(record *kgo.Record) bool {
		return len(record.Value) > hugeSize && holds(`op":"c"`)(record) && !changesKey(record)
	})
	for partition := range r.partitions {
		want(fmt.Sprint("records in partition ", partition), 1, items, func(record *kgo.Record) bool { return int(record.Partition) == partition })
	}
	if r.source.Database == live.Postgres {
		unchanged := holds("__debezium_unavailable_value")
		want("updates with unchanged TOAST", 1, items, func(record *kgo.Record) bool { return unchanged(record) && !changesKey(record) })
		want("key changes with unchanged TOAST", 1, items, func(record *kgo.Record) bool { return unchanged(record) && changesKey(record) })
	}
	if r.flatten == "" {
		drafts, err := live.Kafka.Read(ctx, r.topic("drafts"))
		check(t, err)
		want("the truncate and its replay", 2, drafts, holds(`"op":"t"`))
	}
}
