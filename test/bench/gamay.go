package main

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log"
	"os"
	"syscall"
	"time"

	"github.com/gamay-db/gamay/test/internal/gamay"
	"github.com/gamay-db/gamay/test/internal/usage"
)

const (
	pushBytes = 4 << 20
	// A table starts to merge two seconds after its last write.
	quietTime = 3 * time.Second
)

// A gamayServer is the real binary with its default settings, timed over HTTP until its answer is decoded.
type gamayServer struct {
	*gamay.Server
	profile string // the file for a CPU profile, if one is wanted
}

func (b *bench) startGamay(ctx context.Context, dir string, cores int) (*gamayServer, error) {
	server, err := gamay.Start(ctx, gamay.Command{
		Binary: b.binary,
		Args:   []string{"serve", "--data-dir", dir},
		Env:    []string{fmt.Sprintf("GOMAXPROCS=%d", cores), "PROFILE_FILE=" + b.profile},
	})
	return &gamayServer{server, b.profile}, err
}

// withGamay runs a server for the length of a function.
func (b *bench) withGamay(ctx context.Context, dir string, cores int, use func(*gamayServer) error) error {
	g, err := b.startGamay(ctx, dir, cores)
	if err != nil {
		return err
	}
	return errors.Join(use(g), g.Stop())
}

// withEmpty runs a server on a folder that lasts only as long.
func (b *bench) withEmpty(ctx context.Context, cores int, use func(*gamayServer) error) error {
	dir, err := os.MkdirTemp(b.scratch, "empty-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	return b.withGamay(ctx, dir, cores, use)
}

// profiled records the server's work during a function, if a profile is wanted. The file holds the last such span.
func (g *gamayServer) profiled(ctx context.Context, work func() error) error {
	if g.profile == "" {
		return work()
	}
	_ = os.Remove(g.profile) // there may be none
	if err := errors.Join(syscall.Kill(g.Pid(), syscall.SIGUSR1), work(), syscall.Kill(g.Pid(), syscall.SIGUSR2)); err != nil {
		return err
	}
	err := await(ctx, 10*time.Second, func() (bool, error) {
		_, err := os.Stat(g.profile)
		return err == nil, nil
	})
	if err != nil {
		return fmt.Errorf("no profile was written; build the server with -tags profile: %w", err)
	}
	return nil
}

// A load is what it took to fill a table. Its times leave out the making of the messages.
type load struct {
	Changes     int64
	Time        time.Duration
	LongestPush time.Duration
}

func (l load) rate() float64 { return float64(l.Changes) / l.Time.Seconds() }

// pushAll creates a table, pushes every change and seals it.
func pushAll[R record](ctx context.Context, g *gamayServer, table, schema, config string, changes iter.Seq[R]) (l load, err error) {
	if err := g.CreateTable(ctx, schema, config); err != nil {
		return l, err
	}
	var lines line
	push := func() error {
		start := time.Now()
		rejected, err := g.Push(ctx, table, lines.bytes)
		spent := time.Since(start)
		l.Time, l.LongestPush = l.Time+spent, max(l.LongestPush, spent)
		if err == nil && rejected > 0 {
			err = fmt.Errorf("%d %s were rejected", rejected, table)
		}
		lines.bytes = lines.bytes[:0]
		return err
	}
	for change := range changes {
		if len(lines.bytes) >= pushBytes {
			if err := push(); err != nil {
				return l, err
			}
		}
		add(&lines, change)
		l.Changes++
	}
	if err := push(); err != nil {
		return l, err
	}
	start := time.Now()
	_, err = g.Post(ctx, "/tables/"+table+"/forceCommit", nil)
	l.Time += time.Since(start)
	log.Printf("pushed %d changes to %s in %.1f s", l.Changes, table, l.Time.Seconds())
	return l, err
}

// settle waits until the server has used next to no processor time for a while, so that merges and the loading of the
// key index fall into nobody's timing.
func (g *gamayServer) settle(ctx context.Context, quiet time.Duration) error {
	return settle(ctx, quiet, func() time.Duration { return usage.ProcessorTime(g.Pid()) })
}

func settle(ctx context.Context, quiet time.Duration, processorTime func() time.Duration) error {
	since, used := time.Now(), processorTime()
	return await(ctx, 10*time.Minute, func() (bool, error) {
		if now := processorTime(); now-used > 50*time.Millisecond {
			since, used = time.Now(), now
		}
		return time.Since(since) >= quiet, nil
	})
}

func (g *gamayServer) run(ctx context.Context, sql string) (outcome, error) {
	return timed(g.Pid(), func() (answer, error) {
		result, err := g.Query(ctx, sql)
		if err != nil {
			return nil, err
		}
		return decodeRows(result.Rows, result.DataSchema.ColumnDataTypes)
	})
}

// holds checks that the orders table is where a history leads.
func (g *gamayServer) holds(ctx context.Context, h *history) error {
	got, err := g.run(ctx, checksumQuery)
	if err != nil {
		return err
	}
	return compare(got.answer, h.checksum())
}
