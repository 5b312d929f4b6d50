package query

import (
	"context"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/table"
)

const upserts = `,"upsertConfig":{"mode":"FULL"}`

// loadShards is loadAs for a table whose rows are dealt out by their ids.
func loadShards(t testing.TB, name, config string, changes []change, sealRows, shards int) (snapshots []*table.Snapshot) {
	for shard := range shards {
		own := slices.DeleteFunc(slices.Clone(changes), func(c change) bool { id, _ := strconv.Atoi(c["id"]); return id%shards != shard })
		snapshots = append(snapshots, loadAs(t, name, config, own, sealRows))
	}
	return snapshots
}

// servers are a cluster without the network: all that passes between them and the broker is encoded.
type servers struct {
	t          testing.TB
	engine     *Engine
	shards     map[string][]*table.Snapshot
	statistics map[string]*Statistics
	apart      bool // no server holds two tables
	local      bool // nothing is encoded, as when a member calls itself

	calls     []string // a table and shard for each
	rows      int      // that came back
	fragments [][]byte
}

func newServers(t testing.TB, shards map[string][]*table.Snapshot) *servers {
	return &servers{t: t, engine: NewEngine(1<<30, 1<<20), shards: shards}
}

// randomLayout gives each table one shard or three.
func randomLayout(t testing.TB, r *rand.Rand, whole, sharded map[string][]*table.Snapshot) *servers {
	s, share := newServers(t, maps.Clone(whole)), r.IntN(4)
	for _, name := range slices.Sorted(maps.Keys(whole)) {
		if r.IntN(3) < share {
			s.shards[name] = sharded[name]
		}
	}
	s.apart, s.local = r.IntN(2) == 0, r.IntN(8) == 0
	return s
}

func (s *servers) Find(_ context.Context, ref *sql.TableRef) (Relation, error) {
	return Relation{Realtime: s.shards[ref.Name][0].Definition}, nil
}

func (s *servers) Statistics(_ context.Context, table string) *Statistics { return s.statistics[table] }

func (s *servers) Together(tables []string) bool {
	return (len(tables) == 1 || !s.apart) && !slices.ContainsFunc(tables, func(name string) bool { return len(s.shards[name]) > 1 })
}

func (s *servers) answer(e *Engine, text string) ([]string, error) {
	s.calls, s.rows, s.fragments = nil, 0, nil
	return rowsFrom(e.Answer(s.t.Context(), parse(s.t, text), s, Options{Layout: s}, s.scatter))
}

// scatter stops once it has found all the keys that a fragment lists.
func (s *servers) scatter(ctx context.Context, f *Fragment) (parts []*Part, err error) {
	tables, found := f.Tables(), map[int]bool{}
	if len(tables) > 1 && !s.Together(tables) {
		return nil, fmt.Errorf("asked for %v: %w", tables, ErrApart)
	}
	for shard := range s.shards[tables[0]] {
		snapshots := map[string]*table.Snapshot{}
		for _, name := range tables {
			snapshots[name], s.calls = s.shards[name][shard], append(s.calls, fmt.Sprint(name, shard))
		}
		part, err := s.call(ctx, f, snapshots)
		if err != nil {
			for _, part := range parts {
				part.Release()
			}
			return nil, err
		}
		for _, out := range part.outputs {
			for _, piece := range out.pieces {
				s.rows += piece.Rows
			}
		}
		for _, place := range part.Found() {
			found[place] = true
		}
		if parts = append(parts, part); f.Keys() != nil && len(found) == len(f.Keys()) {
			break
		}
	}
	return parts, nil
}

func (s *servers) call(ctx context.Context, f *Fragment, snapshots map[string]*table.Snapshot) (*Part, error) {
	if s.local {
		return f.Run(ctx, snapshots)
	}
	encoded, err := f.MarshalBinary()
	if err != nil {
		s.t.Fatal(err)
	}
	s.fragments = append(s.fragments, encoded)
	messages, err := serve(ctx, s.engine, encoded, snapshots)
	if used, _ := s.engine.Memory(); used != 0 {
		s.t.Errorf("a server still holds %d bytes", used)
	}
	if err != nil {
		return nil, DecodeError(EncodeError(err))
	}
	return f.Receive(oneByOne(messages))
}

func serve(ctx context.Context, e *Engine, encoded []byte, snapshots map[string]*table.Snapshot) (messages []Message, err error) {
	f, err := e.DecodeFragment(encoded)
	if err != nil {
		return nil, err
	}
	part, err := f.Run(ctx, snapshots)
	if err != nil {
		return nil, err
	}
	defer part.Release()
	err = part.Send(func(m Message) error { messages = append(messages, m); return nil })
	return messages, err
}

func oneByOne(messages []Message) func() (Message, error) {
	return func() (m Message, err error) {
		if len(messages) == 0 {
			return m, io.ErrUnexpectedEOF
		}
		m, messages = messages[0], messages[1:]
		return m, nil
	}
}
