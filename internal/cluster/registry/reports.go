package registry

import (
	"bytes"
	"context"

	"github.com/gamay-db/gamay/internal/cluster/kv"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/turn"
)

// Report says how the member's replica of a shard is. It never waits: the latest report is written in the background
// if it differs from the one before, and for as long as that takes.
func (s *Session) Report(shard state.Shard, report state.Report) { s.setReport(shard, encode(report)) }

// Withdraw removes the report of a replica that the member no longer has.
func (s *Session) Withdraw(shard state.Shard) { s.setReport(shard, nil) }

func (s *Session) setReport(shard state.Shard, text []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if bytes.Equal(s.reports[shard], text) {
		return
	}
	if s.reports[shard] = text; text == nil {
		delete(s.reports, shard)
	}
	s.markUnsentLocked(shard)
}

func (s *Session) markUnsentLocked(shard state.Shard) {
	s.unsent[shard] = true
	turn.Nudge(s.news)
}

func (s *Session) resendReports() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for shard := range s.reports {
		s.markUnsentLocked(shard)
	}
}

// mendReports sends again those that etcd has otherwise. A write that timed out may have arrived after a later one.
func (s *Session) mendReports() {
	v := s.registry.View()
	s.mu.Lock()
	defer s.mu.Unlock()
	for shard, text := range s.reports {
		if !bytes.Equal(text, encode(v.Reports[state.Replica{Shard: shard, Member: s.member.ID}])) {
			s.markUnsentLocked(shard)
		}
	}
}

func (s *Session) sendReports(life context.Context) {
	for {
		select {
		case <-s.news:
		case <-life.Done():
			return
		}
		shards, ops := s.takeUnsent()
		if len(ops) == 0 {
			continue
		}
		if _, _, err := s.registry.commit(life, kv.Txn{Then: ops}); err != nil {
			s.mu.Lock()
			for _, shard := range shards {
				s.markUnsentLocked(shard)
			}
			s.mu.Unlock()
			pause(life, retryPause)
		}
	}
}

// takeUnsent returns as many reports as one transaction should carry.
func (s *Session) takeUnsent() (shards []state.Shard, ops []kv.Op) {
	s.mu.Lock()
	defer s.mu.Unlock()
	size := 0
	for shard := range s.unsent {
		if len(ops) == kv.MaxOps || size > kv.MaxBytes/2 {
			s.markUnsentLocked(shard)
			break
		}
		op := kv.Op{Kind: kv.Delete, Key: reportKey(state.Replica{Shard: shard, Member: s.member.ID})}
		if text := s.reports[shard]; text != nil {
			op.Kind, op.Value, op.Lease = kv.Put, text, s.lease
		}
		shards, ops, size = append(shards, shard), append(ops, op), size+len(op.Value)
		delete(s.unsent, shard)
	}
	return shards, ops
}
