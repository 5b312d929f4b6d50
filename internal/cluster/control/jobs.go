package control

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/turn"
)

// jobs runs the controller's work that waits for others, one of each name at a time.
type jobs struct {
	log   *slog.Logger
	pause time.Duration // after a failure
	ended chan struct{} // holds a token once a job has ended, since there may be more of its kind to do
	group sync.WaitGroup

	mu       sync.Mutex
	running  map[string]bool
	failures map[string]string // the latest, so that each is logged once
}

func newJobs(log *slog.Logger, pause time.Duration) *jobs {
	return &jobs{log: log, pause: pause, ended: make(chan struct{}, 1), running: map[string]bool{}, failures: map[string]string{}}
}

func (j *jobs) start(ctx context.Context, name string, work func() error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.running[name] {
		return
	}
	j.running[name] = true
	j.group.Go(func() {
		err := bug.Guard(work)
		if j.note(name, err) && ctx.Err() == nil && !errors.Is(err, registry.ErrDeposed) {
			j.log.Warn("the controller has failed at a job, and keeps trying", "job", name, "error", err)
		}
		if err != nil {
			select {
			case <-time.After(j.pause):
			case <-ctx.Done():
			}
		}
		j.mu.Lock()
		defer j.mu.Unlock()
		delete(j.running, name)
		turn.Nudge(j.ended)
	})
}

// note reports whether an error is news.
func (j *jobs) note(name string, err error) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	if err == nil {
		delete(j.failures, name)
		return false
	}
	isNew := j.failures[name] != err.Error()
	j.failures[name] = err.Error()
	return isNew
}

func (j *jobs) wait() { j.group.Wait() }
