package gamay

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A Layout is the part of GET /cluster that the tests and the benchmark read.
type Layout struct {
	Controller string
	Warnings   []string
	Members    []Member
	Tables     []struct {
		Name   string `json:"tableName"`
		Shards []Shard
	}
}

// A Member is one process of a cluster.
type Member struct {
	ID, Name       string
	Live, Draining bool
	Replicas       int
}

// A Shard is the replicas of a part of a table.
type Shard struct {
	Replicas   []struct{ Member, State, Error string }
	Checkpoint struct{ Taken time.Time } // zero if there is none
}

// Layout returns the cluster as this member sees it.
func (s *Server) Layout(ctx context.Context) (Layout, error) {
	return decode[Layout](s.Get(ctx, "/cluster"))
}

// Shards returns those of a table, in order.
func (l Layout) Shards(table string) []Shard {
	for _, t := range l.Tables {
		if t.Name == table {
			return t.Shards
		}
	}
	return nil
}

// Member returns the one with a name or an id, or a zero one.
func (l Layout) Member(name string) Member {
	for _, m := range l.Members {
		if m.Name == name || m.ID == name {
			return m
		}
	}
	return Member{}
}

// Metric returns the value of one that has no labels.
func (s *Server) Metric(ctx context.Context, name string) (float64, error) {
	text, err := s.Get(ctx, "/metrics")
	if err != nil {
		return 0, err
	}
	for line := range strings.Lines(string(text)) {
		if value, found := strings.CutPrefix(line, name+" "); found {
			return strconv.ParseFloat(strings.TrimSpace(value), 64)
		}
	}
	return 0, fmt.Errorf("there is no metric %s", name)
}
