package server

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/refusal"
	"github.com/gamay-db/gamay/internal/service"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vector"
)

const keptReloads = 1000

// reloads remembers the latest reloads.
type reloads struct {
	mu     sync.Mutex
	latest []*service.Reload
}

// StartReload fills a table's derived columns from its stored ones, in the background.
func (s *Server) StartReload(ctx context.Context, name string) (started service.Reload, err error) {
	err = s.changeTable(name, func(t *Table) error {
		started = service.Reload{ID: uuid.NewString(), Table: name, Began: time.Now()}
		err := t.Read(ctx, func(_ context.Context, snapshot *table.Snapshot) error {
			started.Segments = len(snapshot.Segments)
			return nil
		})
		if err != nil {
			return err
		}
		job := new(started)
		s.reloads.mu.Lock()
		defer s.reloads.mu.Unlock()
		s.reloads.latest = append(s.reloads.latest[max(0, len(s.reloads.latest)+1-keptReloads):], job)
		t.jobs.Go(func() {
			rewritten, err := t.reload()
			if err != nil {
				s.log.Warn("a reload did not finish", "table", name, "rewritten", rewritten, "error", err)
			} else {
				s.log.Info("reloaded table", "table", name, "rewritten", rewritten)
			}
			s.reloads.mu.Lock()
			defer s.reloads.mu.Unlock()
			job.Ended, job.Rewritten, job.Err = time.Now(), rewritten, err
		})
		return nil
	})
	return started, err
}

// reload takes its turn before it looks at the definition, so an older one never has the last word.
func (t *Table) reload() (rewritten int64, err error) {
	t.reloading.Lock()
	defer t.reloading.Unlock()
	defer bug.Contain(&err)
	err = t.use(context.Background(), func(ctx context.Context, now *incarnation) error {
		rewritten, err = service.Recompute(ctx, now.store)
		return err
	})
	return rewritten, err
}

// Reload returns how a reload stands.
func (s *Server) Reload(_ context.Context, id string) (service.Reload, error) {
	s.reloads.mu.Lock()
	defer s.reloads.mu.Unlock()
	if i := slices.IndexFunc(s.reloads.latest, func(job *service.Reload) bool { return job.ID == id }); i >= 0 {
		return *s.reloads.latest[i], nil
	}
	return service.Reload{}, refusal.New(refusal.ErrNotFound, "There is no reload job %s; a restart ends and forgets jobs, and reloading again is safe", vector.Excerpt(id))
}
