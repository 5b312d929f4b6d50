package server

import (
	"log/slog"
	"strings"
	"sync"
	"testing"

	"github.com/gamay-db/gamay/internal/broker"
	"github.com/gamay-db/gamay/internal/vfs"
)

// A query holds one table's snapshot while it takes the next, which must not stand in the way of deleting either.
func TestJoinsWhileTheirTablesComeAndGo(t *testing.T) {
	s := open(t, vfs.NewMem())
	create(t, s, "a", 1)
	create(t, s, "b", 1)
	queries, done := broker.New(s, s, broker.Settings{}, slog.New(slog.DiscardHandler)), make(chan struct{})
	ask := func() string {
		response := queries.Query(t.Context(), broker.Request{SQL: "SELECT count(*) FROM b JOIN a ON a.id = b.id", Options: "waitForSource=true"})
		defer response.Release()
		var text strings.Builder
		_, _ = response.WriteTo(&text)
		return text.String()
	}
	var readers sync.WaitGroup
	for range 3 {
		readers.Go(func() {
			for {
				select {
				case <-done:
					return
				default:
				}
				if got := ask(); !strings.Contains(got, `"rows":[[1]]`) && !strings.Contains(got, `"rows":[[0]]`) && !strings.Contains(got, `"errorCode":190`) {
					t.Errorf("got %s", got)
					return
				}
			}
		})
	}
	for i := range 20 {
		name := []string{"a", "b"}[i%2]
		check(t, s.DeleteTable(background, name))
		create(t, s, name, 1)
	}
	close(done)
	readers.Wait()
	if got := ask(); !strings.Contains(got, `"rows":[[1]]`) {
		t.Errorf("at the end: %s", got)
	}
}

func TestStatisticsFollowTheRows(t *testing.T) {
	s := open(t, vfs.NewMem())
	create(t, s, "t", 1)
	before := s.Statistics(t.Context(), "t")
	check(t, push(s, "t", 2))
	if after := s.Statistics(t.Context(), "t"); before.Rows != 1 || after.Rows != 2 || s.Statistics(t.Context(), "other") != nil {
		t.Errorf("got %+v, then %+v", before, after)
	}
}
