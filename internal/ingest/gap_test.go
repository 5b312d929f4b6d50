package ingest

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vfs"
)

func (r *rig) restart(o Options) {
	r.Close()
	r.Feed = must(Start(r.table, o, quiet))
}

func (r *rig) planMove(from From) *Move {
	return must(PlanMove(r.t.Context(), r.table, Options{}, from))
}

// reposition also reopens the table, since what it does must be durable.
func (r *rig) reposition(from From) {
	r.t.Helper()
	r.Close()
	if err := r.planMove(from).Make(r.t.Context(), r.table); err != nil {
		r.t.Fatal(err)
	}
	r.close()
	r.open()
}

func (r *rig) wantStop(parts ...string) {
	r.t.Helper()
	r.eventually(func(s Status) bool { return s.Stopped })
	r.wantProblem(parts...)
	if err := r.await(time.Minute); err == nil || !strings.Contains(err.Error(), parts[0]) {
		r.t.Fatalf("waiting gave %v", err)
	}
}

func (r *rig) eventually(holds func(Status) bool) {
	r.t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(r.Status(r.t.Context())); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("the status stays %+v", r.Status(r.t.Context()))
		}
	}
}

func (b *broker) check(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func TestPause(t *testing.T) {
	b := newBroker(t).create(1)
	first := records(0, 1)
	first[0].Timestamp = time.UnixMilli(1_700_000_000_000).UTC()
	b.produce(first)
	r := b.follow(nil)
	r.want("1")
	r.restart(Options{Paused: true})
	b.produce(records(0, 2, 3))
	b.check(b.DeleteRecords(b.topic, 0, 1))
	if _, _, err := r.Push(t.Context(), strings.NewReader(`{"id":9}`), PushOptions{}); err != nil {
		t.Fatal(err)
	}
	want := PartitionStatus{First: 1, Next: 1, End: 3, Lag: 2, LastRecord: first[0].Timestamp}
	if s := r.Status(t.Context()); s.Problem != "" || s.Stopped || s.Lag != 2 || s.Partitions[0] != want {
		t.Errorf("%+v", s)
	}
	if err := r.await(time.Minute); err == nil || !strings.Contains(err.Error(), "paused") || len(r.visibleRows()) != 2 {
		t.Errorf("got %v and %q", err, r.visibleRows())
	}
	r.restart(Options{})
	r.want("1", "2", "3", "9")
}

func TestGoesOnOverExpiredOffsets(t *testing.T) {
	for from, want := range map[From][]string{Smallest: {"1", "2", "4", "5", "6"}, Largest: {"1", "2", "6"}} {
		b := newBroker(t).create(2)
		b.produce(append(records(0, 1), records(1, 2)...))
		r := b.follow(nil)
		r.want("1", "2")
		r.close()
		b.produce(records(0, 3, 4))
		b.check(b.DeleteRecords(b.topic, 0, 2))
		r.open()
		r.wantStop("offsets 1 to 1 expired", "gamay rebuild t", "/tables/t/resumeConsumption?consumeFrom=")
		b.produce(records(1, 5))
		r.reposition(from)
		b.produce(records(0, 6))
		r.want(want...)
	}
}

func TestAMoveRepeatsNothingThatWasReadSinceItWasPlanned(t *testing.T) {
	for _, from := range []From{Smallest, Largest} {
		b := newBroker(t).create(1)
		b.produce(records(0, 1))
		r := b.follow(nil)
		r.want("1")
		move := r.planMove(from)
		b.produce(records(0, 2))
		r.want("1", "2")
		r.Close()
		b.check(move.Make(t.Context(), r.table))
		r.restart(Options{})
		b.produce(records(0, 3))
		r.want("1", "2", "3")
	}
}

func TestAMoveIsOutdatedByWhatKafkaWasNotAskedAbout(t *testing.T) {
	for name, meanwhile := range map[string]func(*broker, *rig){
		"another move": func(_ *broker, r *rig) { r.reposition(Smallest) },
		"a new partition": func(b *broker, r *rig) {
			b.grow(2)
			r.want("1")
		},
		"a new leader": func(b *broker, r *rig) {
			b.check(b.MoveTopicPartition(b.topic, 0, 1-b.LeaderFor(b.topic, 0)))
			r.want("1")
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBroker(t, kfake.NumBrokers(2)).create(1)
			b.produce(records(0, 1))
			r := b.follow(nil)
			r.want("1")
			move := r.planMove(Largest)
			meanwhile(b, r)
			r.Close()
			if err := move.Make(t.Context(), r.table); !errors.Is(err, ErrOutdated) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func change(partition int32, id, value, lsn int) []*kgo.Record {
	return []*kgo.Record{{Partition: partition, Key: fmt.Appendf(nil, `{"id":%d}`, id),
		Value: fmt.Appendf(nil, `{"op":"u","after":{"id":%d,"v":%d},"source":{"connector":"postgresql","lsn":%d}}`, id, value, lsn)}}
}

func TestGoesOnInATopicThatWasCreatedAgain(t *testing.T) {
	b := newBroker(t).create(3)
	b.produce(append(change(2, 1, 10, 900), change(0, 2, 20, 901)...))
	r := newRig(t, must(define("id:INT* v:INT", nil, b.settings(nil))), Limits{})
	r.want("1 | 10", "2 | 20")
	r.close()
	b.check(b.DeleteTopic(b.topic))
	b.create(1).produce(change(0, 1, 11, 5))
	r.open()
	r.wantStop("deleted and created again")
	r.reposition(Smallest)
	r.want("1 | 11", "2 | 20") // a lower position from another partition wins by its epoch
	if s := r.Status(t.Context()); s.Problem != "" || len(s.Partitions) != 1 {
		t.Errorf("%+v", s)
	}
	b.grow(3)
	b.produce(change(2, 2, 21, 6))
	r.want("1 | 11", "2 | 21")
}

func TestGapOutlivesItsEvidence(t *testing.T) {
	b := newBroker(t).create(1)
	b.produce(records(0, 1))
	r := b.follow(nil)
	r.want("1")
	r.close()
	fault := b.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Err: kerr.OffsetOutOfRange, Count: -1})
	r.open()
	r.wantStop("Kafka has lost records")
	fault.Remove()
	r.close()
	r.open()
	r.wantStop("Kafka has lost records")
	r.reposition(Largest)
	b.produce(records(0, 2))
	r.want("1", "2")
}

func TestUncleanElectionUnderALogThatHasRegrown(t *testing.T) {
	b := newBroker(t, kfake.NumBrokers(2)).create(1)
	b.produce(records(0, 1, 2, 3))
	r := b.follow(nil)
	r.want("1", "2", "3")
	r.close()
	b.check(b.MoveTopicPartition(b.topic, 0, 1-b.LeaderFor(b.topic, 0)))
	b.produce(records(0, 4))
	b.ControlKey(kmsg.OffsetForLeaderEpoch.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		b.KeepControl()
		response := request.ResponseKind().(*kmsg.OffsetForLeaderEpochResponse)
		response.Topics = []kmsg.OffsetForLeaderEpochResponseTopic{{Topic: b.topic, Partitions: []kmsg.OffsetForLeaderEpochResponseTopicPartition{{EndOffset: 2}}}}
		return response, nil, true
	})
	r.open()
	r.wantStop("lacks offsets 2 to 2")
	r.reposition(Smallest)
	r.want("1", "2", "3", "3", "4") // offset 2 is read again, as it would hold another record
}

func TestTopicThatAppearsWhileTheTableIsClosed(t *testing.T) {
	b := newBroker(t)
	r := b.follow(object{startKey: "largest"})
	r.wantProblem("waiting for the topic")
	r.close()
	b.create(1).produce(records(0, 1))
	r.open()
	r.want("1")
}

func TestLeaderlessPartitionHoldsUpNoOther(t *testing.T) {
	b := newBroker(t).create(2)
	b.produce(append(records(0, 1), records(1, 2)...))
	fault := b.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.ListOffsets}, Topic: b.topic, Partitions: []int32{1}, Err: kerr.LeaderNotAvailable, Count: -1})
	r := b.follow(object{startKey: "largest"})
	r.eventually(func(s Status) bool { return len(s.Partitions) > 0 && s.Partitions[0].Next == 1 })
	b.produce(records(0, 3))
	r.eventually(func(s Status) bool { return s.Partitions[0].Next == 2 })
	r.wantProblem("partition 1", "LEADER_NOT_AVAILABLE")
	fault.Remove()
	r.want("3") // the late partition, too, starts where the config says
	b.produce(records(1, 4))
	r.want("3", "4")
}

func TestStorageFaultShows(t *testing.T) {
	b := newBroker(t).create(1)
	disk := vfs.NewMem()
	stored := must(table.Open(disk, "t", must(define("id:INT", nil, b.settings(nil))), quiet))
	defer stored.Close()
	r := &rig{t: t, Feed: must(Start(stored, Options{}, quiet))}
	defer r.Close()
	b.check(r.await(time.Minute))
	disk.SetHook(func(vfs.Op, string) error { return errors.New("no space left") })
	b.produce(records(0, 1))
	r.wantStop("no space left")
}
