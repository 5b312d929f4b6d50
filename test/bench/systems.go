package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// threads is how many each system may use.
const threads = 2

// systems is Gamay and its peer, each holding the same shop.
type systems struct {
	gamay  gamayServer
	duckDB duckDB
	load   loadRecord
	reused bool // the data is that of an earlier run
}

// A loadRecord is written beside the data once both systems hold all of it.
type loadRecord struct {
	Changes int64
	Time    time.Duration // Gamay's
}

// openSystems starts both systems on a folder under parent, and loads them unless an earlier run has.
func openSystems(ctx context.Context, binary, parent string, rows int64) (_ *systems, err error) {
	dir := filepath.Join(parent, fmt.Sprintf("shop-%d", rows))
	recordFile, duckFile := filepath.Join(dir, "loaded.json"), filepath.Join(dir, "shop.duckdb")
	s := &systems{}
	record, err := os.ReadFile(recordFile)
	s.reused = err == nil && json.Unmarshal(record, &s.load) == nil
	if !s.reused {
		if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o755)); err != nil {
			return nil, err
		}
	}
	if s.gamay, err = startGamay(ctx, binary, filepath.Join(dir, "gamay")); err != nil {
		return nil, err
	}
	if !s.reused {
		err = s.fill(ctx, newHistory(rows), duckFile, recordFile)
	}
	if err == nil {
		s.duckDB, err = openDuckDB(duckFile)
	}
	if err != nil {
		return nil, errors.Join(err, s.gamay.Stop())
	}
	return s, nil
}

func (s *systems) fill(ctx context.Context, h *history, duckFile, recordFile string) (err error) {
	s.load.Changes = h.rows + int64(len(h.updates))
	log.Printf("pushing %d changes to Gamay", s.load.Changes)
	if s.load.Time, err = s.gamay.load(ctx, h); err != nil {
		return fmt.Errorf("load Gamay: %w", err)
	}
	log.Printf("appending %d rows to DuckDB", h.rows)
	db, err := openDuckDB(duckFile)
	if err != nil {
		return err
	}
	if err := errors.Join(db.load(ctx, h), db.Close()); err != nil {
		return fmt.Errorf("load DuckDB: %w", err)
	}
	record, err := json.Marshal(s.load)
	if err != nil {
		return err
	}
	return os.WriteFile(recordFile, record, 0o644)
}

func (s *systems) close() error { return errors.Join(s.duckDB.Close(), s.gamay.Stop()) }

// check runs a query on both systems and compares the answers. It also warms them.
func (s *systems) check(ctx context.Context, q query) error {
	ours, err := s.gamay.run(ctx, q.sql)
	if err != nil {
		return fmt.Errorf("%s, in Gamay: %w", q.name, err)
	}
	peers, err := s.duckDB.run(ctx, q.sql)
	if err != nil {
		return fmt.Errorf("%s, in DuckDB: %w", q.name, err)
	}
	if err := compare(ours, peers); err != nil {
		return fmt.Errorf("%s: %w", q.name, err)
	}
	return nil
}

// measure returns a query's median times. The systems take turns, so that a noisy moment falls on both.
func (s *systems) measure(ctx context.Context, q query, runs int) (timing, error) {
	var ours, peers []time.Duration
	for range runs {
		start := time.Now()
		_, ourErr := s.gamay.run(ctx, q.sql)
		between := time.Now()
		_, peerErr := s.duckDB.run(ctx, q.sql)
		ours, peers = append(ours, between.Sub(start)), append(peers, time.Since(between))
		if err := errors.Join(ourErr, peerErr); err != nil {
			return timing{}, fmt.Errorf("%s: %w", q.name, err)
		}
	}
	return timing{query: q.name, gamay: median(ours), duckDB: median(peers)}, nil
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return (times[(len(times)-1)/2] + times[len(times)/2]) / 2
}
