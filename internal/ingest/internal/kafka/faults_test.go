package kafka

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

var schedules = flag.Uint64("schedules", 8, "how many seeded schedules of faults TestFaultsLeaveAnExactTableOrANamedGap tries")

// A schedule is a few episodes. In each, records flow while faults that lose nothing come and go, and at most one that
// may. Then Kafka is well again, and the table must be exact, or have stopped for a true reason that it names.
//
// At every step the table holds a prefix of each partition. No wait for the source succeeds before the table has what
// the topic had, and neither the status nor stopping the source waits for Kafka.
func TestFaultsLeaveAnExactTableOrANamedGap(t *testing.T) {
	gaps := map[string]int{}
	for seed := range *schedules {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := &schedule{Rand: rand.New(rand.NewPCG(seed, 9))}
				s.reader = newTopic(t, 1+s.IntN(4)).follow()
				s.wantAll(time.Second)
				for range 3 {
					gaps[s.episode()]++
				}
			})
		})
	}
	t.Logf("episodes by their gaps: %v", gaps)
}

type schedule struct {
	*rand.Rand
	*reader
	errors []*kfake.FaultHandle
	// doomed is set once the table is known to hold records that the topic has lost.
	doomed atomic.Bool
}

// A loss says which gap a fault has left, if any, given where the table has come to rest, and where to go on.
type loss func(next map[int32]int64) (gap string, from map[int32]int64)

func (s *schedule) episode() (gap string) {
	lost := loss(func(map[int32]int64) (string, map[int32]int64) { return "", nil })
	const steps = 16
	for step, lossAt := 0, s.IntN(steps); step < steps; step++ {
		if step == lossAt && s.IntN(4) > 0 {
			lost = []func() loss{s.expire, s.electUncleanly, s.replaceTopic}[s.IntN(3)]()
		}
		s.disturb()
		s.flow()
		if s.source != nil {
			s.ask()
		}
		if time.Sleep(s.pause()); s.source != nil {
			s.wantPrefix()
		}
	}
	s.heal()
	err := s.await(time.Minute)
	synctest.Wait()
	gap, from := lost(s.wantPrefix())
	if gap != "" {
		s.close(s.IntN(2) == 0)
		s.open()
		s.wantGap(gap)
		s.acceptGap(from)
		s.doomed.Store(false)
	} else {
		check(s.t, err)
	}
	s.flow()
	s.endTransaction(true)
	s.wantAll(time.Minute)
	time.Sleep(2 * requestTimeout)
	s.wantProblem("")
	return gap
}

func (s *schedule) partition() int32 { return s.Int32N(int32(len(s.topic.logs))) }

func (s *schedule) pause() time.Duration {
	return time.Duration(s.Int64N(int64([]time.Duration{1, 10 * time.Millisecond, time.Second, time.Second, 12 * time.Second}[s.IntN(5)])))
}

func (s *schedule) flow() {
	for range 1 + s.IntN(3) {
		switch s.IntN(6) {
		case 0, 1:
			s.writeInTransaction(s.partition(), 1+s.IntN(5))
		case 2:
			s.endTransaction(s.IntN(2) == 0)
		default:
			s.write(s.partition(), 1+s.IntN(5))
		}
	}
}

// disturb makes or mends one fault that loses nothing.
func (s *schedule) disturb() {
	switch broker := s.Int32N(brokerCount); s.IntN(14) {
	case 0:
		s.set(broker, condition{down: true})
	case 1:
		s.set(broker, condition{dark: true})
	case 2:
		s.set(broker, condition{latency: s.pause()})
	case 3: // its connections are dropped, or left half-open
		s.set(broker, []condition{{down: true}, {dark: true}}[s.IntN(2)])
		s.set(broker, condition{})
	case 4, 5:
		s.move(s.partition(), broker)
	case 6:
		codes := []*kerr.Error{kerr.NotLeaderForPartition, kerr.LeaderNotAvailable, kerr.KafkaStorageError, kerr.UnknownLeaderEpoch,
			kerr.OffsetNotAvailable, kerr.UnknownTopicOrPartition, kerr.UnknownTopicID, kerr.UnknownServerError}
		s.errors = append(s.errors, s.Fault(kfake.Fault{
			Keys: []kmsg.Key{kmsg.Fetch, kmsg.ListOffsets}, Topic: topicName, Partitions: []int32{s.partition()}, Err: codes[s.IntN(len(codes))], Count: 1 + s.IntN(8),
		}))
	case 7:
		if len(s.topic.logs) < 6 {
			s.grow()
		}
	case 8:
		s.close(s.IntN(2) == 0)
	case 9:
		s.stallOn(s.partition())
	default:
		if s.set(broker, condition{}); s.source == nil {
			s.open()
			s.watch()
		}
	}
}

// stallOn checks that the status tells when a partition's leader has been out of reach for long.
func (s *schedule) stallOn(partition int32) {
	if c := s.conditionOf(s.topic.logs[partition].leader); s.source != nil && (c.down || c.dark) {
		if time.Sleep(3 * requestTimeout); !s.source.HasStopped() {
			s.problem() // one late answer is forgiven
			s.wantProblem("cannot reach Kafka")
		}
	}
}

func (s *schedule) heal() {
	for broker := range int32(brokerCount) {
		s.set(broker, condition{})
	}
	for _, fault := range s.errors {
		fault.Remove()
	}
	if s.endTransaction(s.IntN(2) == 0); s.source == nil {
		s.open()
	}
}

// ask waits for the source beside the steps that follow.
func (s *schedule) ask() {
	source, stored, ends, generation := s.source, s.table, s.PartitionInfos(topicName), s.generation
	doomed, patience := s.doomed.Load(), s.pause()+time.Second
	ctx, cancel := context.WithTimeout(s.life, patience)
	s.asking.Go(func() {
		defer cancel()
		began, err := time.Now(), source.Await(ctx)
		if took := time.Since(began); took > patience+100*time.Millisecond {
			s.t.Errorf("a wait of %v took %v", patience, took)
		}
		if err != nil {
			if !errors.Is(err, ctx.Err()) && !errors.Is(err, ErrGap) && !errors.Is(err, errClosed) {
				s.t.Errorf("a wait gave up early: %v", err)
			}
			return
		}
		s.model.Lock()
		replacedMeanwhile := s.generation != generation
		s.model.Unlock()
		_, next := see(stored)
		for _, p := range ends {
			if doomed || next[p.Partition] < p.LastStableOffset && !replacedMeanwhile {
				s.t.Errorf("a wait ended at offset %d of partition %d, which had %d; with lost records: %v", next[p.Partition], p.Partition, p.LastStableOffset, doomed)
			}
		}
	})
}

func (s *schedule) expire() loss {
	partition := s.partition()
	p := s.PartitionInfo(topicName, partition)
	first := max(p.LogStartOffset, p.LastStableOffset-s.Int64N(3))
	check(s.t, s.DeleteRecords(topicName, partition, first))
	return func(next map[int32]int64) (string, map[int32]int64) {
		if next[partition] >= first {
			return "", nil
		}
		return "expired before they were read", map[int32]int64{partition: first}
	}
}

func (s *schedule) electUncleanly() loss {
	if s.source == nil {
		s.open()
	}
	partition := s.partition()
	p := s.PartitionInfo(topicName, partition)
	has := max(p.LogStartOffset, p.HighWatermark-s.Int64N(6))
	_, read := see(s.table)
	s.elect(partition, s.Int32N(brokerCount), has)
	s.doomed.Store(read[partition] > has)
	return func(next map[int32]int64) (string, map[int32]int64) {
		// An answer of the old leader may still have been on its way.
		if !s.doomed.Load() && (!s.source.HasStopped() || next[partition] <= has) {
			return "", nil
		}
		return "an unclean leader election", map[int32]int64{partition: has}
	}
}

// replaceTopic leaves one with fewer or more partitions and records.
func (s *schedule) replaceTopic() loss {
	s.sumsUpTo(nil) // takes note of the old logs
	s.recreate(1+s.IntN(4), s.pause())
	s.doomed.Store(true)
	if s.IntN(2) == 0 {
		s.writeToAll(100)
	}
	return func(map[int32]int64) (string, map[int32]int64) { return "deleted and created again", nil }
}
