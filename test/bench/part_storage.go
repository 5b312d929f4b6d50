package main

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/gamay-db/gamay/test/internal/usage"
)

const restarts = 3

// restart times a new process from its start to the right answer of a scan. The files are in the page cache.
func (b *bench) restart(ctx context.Context) error {
	dir, orders, err := b.shop(ctx)
	if err != nil {
		return err
	}
	var times []time.Duration
	for range min(b.runs, restarts) {
		start := time.Now()
		err := b.withGamay(ctx, dir, threads, func(g *gamayServer) error {
			got, err := g.run(ctx, checksumQuery)
			times = append(times, time.Since(start))
			if err != nil {
				return err
			}
			return compare(got.answer, b.history.checksum())
		})
		if err != nil {
			return err
		}
	}
	b.report.section("Restart", [][]string{
		{"Step", "Seconds"},
		{fmt.Sprintf("Ingest of %s changes over HTTP", count(float64(orders.Changes))), number(orders.Time.Seconds())},
		{"From a start to the first answer", number(median(times).Seconds())},
	})
	b.report.atMost("Restart to first answer over the time of ingest", 0.05, median(times).Seconds()/orders.Time.Seconds())
	return nil
}

// disk compacts the shop, and compares all files of the stopped server with DuckDB's.
func (b *bench) disk(ctx context.Context) error {
	dir, _, err := b.shop(ctx)
	if err != nil {
		return err
	}
	before, err := folderBytes(dir)
	if err != nil {
		return err
	}
	var dead int64
	var spent time.Duration
	err = b.withShop(ctx, func(g *gamayServer) error {
		status, err := g.Status(ctx, "orders")
		if err != nil {
			return err
		}
		dead = status.Storage.DeadRows
		return g.profiled(ctx, func() error {
			start := time.Now()
			for _, table := range []string{"orders", "customers", "products"} {
				if _, err := g.Post(ctx, "/tables/"+table+"/compact", nil); err != nil {
					return err
				}
			}
			spent = time.Since(start)
			return g.holds(ctx, b.history)
		})
	})
	if err != nil {
		return err
	}
	after, err := folderBytes(dir)
	if err != nil {
		return err
	}
	rows := [][]string{
		{"Files", "MiB"},
		{fmt.Sprintf("Gamay as it was queried, with %s dead orders", count(float64(dead))), mebibytes(before)},
		{fmt.Sprintf("Gamay after a compaction of %.1f s, with its indexes", spent.Seconds()), mebibytes(after)},
	}
	if slices.Contains(b.peers, "duckdb") {
		d, err := b.openDuckDB(ctx)
		if err != nil {
			return err
		}
		defer d.close()
		rows = append(rows, []string{"DuckDB without its indexes", mebibytes(d.bytes)})
		b.report.atMost("Disk after compaction over DuckDB's file", 1.5, float64(after)/float64(d.bytes))
	}
	b.report.section("Disk", rows)
	return nil
}

const keysSchema = `{"schemaName": "keys", "primaryKeyColumns": ["id"], "dimensionFieldSpecs": [{"name": "id", "dataType": %q}]}`

type (
	integerKey int64
	uuidKey    int64
)

func (k integerKey) write(l *line) { l.integer("id", int64(k)) }

func (k uuidKey) write(l *line) {
	random := newDice(4, uint64(k))
	high, low := random.next(), random.next()
	l.text("id", fmt.Sprintf("%08x-%04x-4%03x-a%03x-%012x", high>>32, high>>16&0xffff, high&0xfff, low>>52, low&(1<<48-1)))
}

// keys fills a table that has only a key, once for each type. The server's memory stands beside the size that it
// reports for its index, as a check.
func (b *bench) keys(ctx context.Context) error {
	rows := [][]string{{"Key", "Index, bytes a key", "Whole process, bytes a key"}}
	for _, kind := range []struct {
		name, dataType string
		key            func(int64) record
	}{
		{"integer", "LONG", func(n int64) record { return integerKey(n) }},
		{"UUID", "UUID", func(n int64) record { return uuidKey(n) }},
	} {
		err := b.withEmpty(ctx, threads, func(g *gamayServer) error {
			_, err := pushAll(ctx, g, "keys", fmt.Sprintf(keysSchema, kind.dataType), fmt.Sprintf(upsertTable, "keys"), func(yield func(record) bool) {
				for n := range b.rows {
					if !yield(kind.key(n)) {
						return
					}
				}
			})
			if err != nil {
				return err
			}
			status, err := g.Status(ctx, "keys")
			if err != nil {
				return err
			}
			if status.KeyIndex.Keys != b.rows {
				return fmt.Errorf("the index has %d of %d %s keys", status.KeyIndex.Keys, b.rows, kind.name)
			}
			size := float64(status.KeyIndex.Bytes) / float64(b.rows)
			rows = append(rows, []string{kind.name, number(size), number(float64(usage.AnonymousMemory(g.Pid())) / float64(b.rows))})
			b.report.atMost("Key index: bytes for each "+kind.name+" key", 24, size)
			return nil
		})
		if err != nil {
			return err
		}
	}
	b.report.section("Key index", rows, "The process is its resident memory less mapped files, just after the load, with garbage that is not yet collected.")
	return nil
}

func folderBytes(dir string) (total int64, err error) {
	err = filepath.Walk(dir, func(_ string, file fs.FileInfo, err error) error {
		if err == nil && !file.IsDir() {
			total += file.Size()
		}
		return err
	})
	return total, err
}
