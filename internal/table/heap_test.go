package table

import (
	"context"
	"encoding/base64"
	"errors"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/gamay-db/gamay/internal/machine"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/vfs"
)

func TestTablesShareOneBoundOnTheirMemory(t *testing.T) {
	const rows, rounds = 100, 40
	l, def, r := defaultLimits, pairs(schema.Flush{}), rand.New(rand.NewPCG(1, 1))
	l.heap, l.merge.tick = newHeap(100<<10), 0
	quiet := openTable(t, vfs.NewMem(), def, l)
	check(commit(quiet, span(def, 0, 1000, "large, and then left alone")))
	var tables []*Table
	for range 8 {
		tables = append(tables, openTable(t, vfs.NewMem(), def, l))
	}
	for round := range rounds {
		for _, at := range r.Perm(len(tables)) {
			check(commit(tables[at], span(def, round*rows, (round+1)*rows, "some text")))
			// The open blocks count twice, so this leaves no room for even one table to keep all of its own.
			if held := l.heap.consuming.Load(); held > 2*l.heap.limit {
				t.Fatalf("in round %d the tables hold %d bytes", round, held)
			}
		}
	}
	check(quiet.await(t.Context(), func() bool { return look(quiet, shape) == "1000" }))
	for _, table := range append(tables, quiet) {
		if table != quiet {
			equal(t, "rows", look(table, func(s *Snapshot) int64 { return s.Rows }), rows*rounds)
		}
		check(table.Close())
	}
	equal(t, "what closed tables hold", [3]int64{l.heap.consuming.Load(), l.heap.writing.Load(), l.heap.holders.Load()}, [3]int64{})
}

// stuckTable opens a table whose disk does nothing until the channel is closed.
func stuckTable(t *testing.T, def *schema.Definition, l limits, unstuck <-chan struct{}) *Table {
	fs := vfs.NewMem()
	table := openTable(t, fs, def, l)
	fs.SetHook(func(vfs.Op, string) error { <-unstuck; return nil })
	return table
}

// largeSpan is a batch of 200 rows of 1 kB, which do not compress.
func largeSpan(def *schema.Definition) *Batch {
	b, noise, raw := span(def, 0, 200, ""), rand.NewChaCha8([32]byte{}), make([]byte, 750)
	b.Columns[1] = vector.New(vector.String)
	for range 200 {
		must(noise.Read(raw))
		b.Columns[1].AppendText(base64.StdEncoding.EncodeToString(raw))
	}
	return b
}

func TestTablesTakeTurnsOnAFullHeap(t *testing.T) {
	l, def, unstuck := defaultLimits, pairs(schema.Flush{}), make(chan struct{})
	l.heap, l.merge.tick = newHeap(2<<20), 0
	l.heap.overdraft = machine.NewBudget(l.heap.overdraft.Size(), 0) // so that no lease lapses on a slow machine
	release := sync.OnceFunc(func() { close(unstuck) })
	defer release()

	var tables []*Table
	var applying sync.WaitGroup
	for range 60 {
		table, applied := stuckTable(t, def, l, unstuck), make(chan struct{})
		tables = append(tables, table)
		applying.Go(func() {
			defer close(applied)
			if _, err := table.Apply(t.Context(), largeSpan(def)); err != nil {
				t.Error(err)
			}
		})
		for waits := true; waits && !l.heap.overdraft.IsWanted(); {
			select {
			case <-applied:
				waits = false
			case <-time.After(time.Millisecond):
			}
		}
	}
	stored := int64(0)
	for _, table := range tables {
		stored += table.RowsStored()
	}
	if stored*1000 > 3*l.heap.limit {
		t.Errorf("while nothing was written, the tables took %d rows of 1 kB", stored)
	}

	release()
	applying.Wait()
	for _, table := range tables {
		equal(t, "rows", table.RowsStored(), 200)
		check(table.Close())
	}
	must(l.heap.overdraft.Take(t.Context(), int(l.heap.overdraft.Size()))).End() // all of it has come back
}

func TestTheWaitForATurnEndsWithItsContextOrItsTable(t *testing.T) {
	l, def := defaultLimits, pairs(schema.Flush{})
	l.heap = newHeap(1 << 20)
	l.heap.writing.Add(2 * l.heap.limit)
	defer must(l.heap.overdraft.Take(t.Context(), int(l.heap.limit))).End()

	waiter := openTable(t, vfs.NewMem(), def, l)
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := waiter.Apply(ctx, largeSpan(def)); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a batch that waited past its deadline: got %v", err)
	}
	defer time.AfterFunc(10*time.Millisecond, func() { check(waiter.Close()) }).Stop()
	if _, err := waiter.Apply(t.Context(), largeSpan(def)); !errors.Is(err, ErrClosed) {
		t.Errorf("a batch that waited while its table closed: got %v", err)
	}
}

func TestATurnIsNotLostToATrickleOfRows(t *testing.T) {
	l, def, unstuck := defaultLimits, pairs(schema.Flush{}), make(chan struct{})
	l.heap = newHeap(1 << 20)
	l.heap.writing.Add(2 * l.heap.limit)
	others := must(l.heap.overdraft.Take(t.Context(), int(l.heap.limit)))
	defer close(unstuck)
	table, applied := stuckTable(t, def, l, unstuck), make(chan error, 1)
	go func() {
		_, err := table.Apply(t.Context(), largeSpan(def))
		applied <- err
	}()
	for !l.heap.overdraft.IsWanted() {
		time.Sleep(time.Millisecond)
	}
	// The disk keeps the first of these, so the second is still pending when the turn comes.
	for range 2 {
		must(table.Apply(t.Context(), span(def, 0, 1, "too small to need a turn")))
	}
	others.End()
	select {
	case err := <-applied:
		check(err)
	case <-time.After(time.Minute):
		t.Error("the batch did not use its turn")
	}
}

func TestStuckTablesThatFillTheHeapDoNotStopOthers(t *testing.T) {
	l, def, unstuck := defaultLimits, pairs(schema.Flush{}), make(chan struct{})
	l.heap, l.merge.tick = newHeap(64<<10), 0
	l.heap.overdraft = machine.NewBudget(l.heap.overdraft.Size(), 20*time.Millisecond)
	defer close(unstuck)
	for range 3 {
		must(stuckTable(t, def, l, unstuck).Apply(t.Context(), largeSpan(def)))
	}
	healthy := openTable(t, vfs.NewMem(), def, l)
	for range 5 {
		equal(t, "the heap is full", l.heap.isFull(), true)
		check(commit(healthy, largeSpan(def)))
	}
	equal(t, "rows stored", healthy.RowsStored(), 1000)
}
