package kafka

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// withReader runs a test on a table that has read ten records from each partition, of which broker n leads the nth.
func withReader(t *testing.T, partitions int, test func(*reader)) {
	synctest.Test(t, func(t *testing.T) {
		r := newTopic(t, partitions).follow()
		r.writeToAll(10)
		r.wantAll(time.Second)
		test(r)
	})
}

func TestASilentBrokerThatLeadsNothingHoldsNothingUp(t *testing.T) {
	withReader(t, 1, func(r *reader) {
		r.move(0, 1)
		r.wantAll(time.Second)
		r.set(0, condition{dark: true}) // the only one that the config names
		for range 20 {
			r.write(0, 1)
			r.wantAll(time.Second)
			r.wantProblem("")
			time.Sleep(time.Second)
		}
	})
}

func TestImpatientCallersDoNotKeepASlowKafkaFromBeingRead(t *testing.T) {
	withReader(t, 3, func(r *reader) {
		r.close(false)
		r.writeToAll(10)
		for broker := range int32(brokerCount) {
			r.move(broker, (broker+1)%brokerCount)
			r.set(broker, condition{latency: 1200 * time.Millisecond})
		}
		r.open()
		r.watch()
		for range 5 {
			r.asking.Go(func() {
				for r.life.Err() == nil {
					_ = r.await(300 * time.Millisecond) // too short for any answer
					time.Sleep(time.Millisecond)
				}
			})
		}
		r.wantAll(time.Minute)
	})
}

func TestAWaitThatRunsOutSaysThatKafkaIsSilent(t *testing.T) {
	withReader(t, 1, func(r *reader) {
		r.set(0, condition{dark: true})
		err := r.await(time.Second)
		if wantError(r.t, err, "no answer yet from Kafka"); !errors.Is(err, context.DeadlineExceeded) || strings.Contains(err.Error(), "context") {
			r.t.Errorf("got %v", err)
		}
	})
}

func TestAnAnswerMayTakeAsLongAsItKeepsComing(t *testing.T) {
	withReader(t, 1, func(r *reader) {
		r.set(0, condition{kibsPerS: 10})
		r.produce(r.plain, 0, 1, 300<<10)
		r.wantAll(time.Minute)
	})
}

func TestRecordsThatExpiredInANewPartitionAreAGap(t *testing.T) {
	withReader(t, 1, func(r *reader) {
		r.close(false)
		r.grow()
		r.write(1, 5)
		check(r.t, r.DeleteRecords(topicName, 1, 3))
		r.open()
		r.wantGap("offsets 0 to 2 expired")
		r.acceptGap(map[int32]int64{1: 3})
		r.wantAll(time.Second)
	})
}

// The first leader comes back with a log that reaches past the table's offset, but lacks what the second one wrote.
func TestAnUncleanElectionThatUndoesAnother(t *testing.T) {
	for name, readBefore := range map[string]int{"the first left no gap": 0, "the first gap was accepted": 5} {
		t.Run(name, func(t *testing.T) {
			withReader(t, 1, func(r *reader) {
				r.write(0, readBefore)
				r.wantAll(time.Second)
				first := r.topic.logs[0].tenures[0]
				if r.elect(0, 1, 10); readBefore > 0 {
					r.wantGap("lacks offsets 10 to 14")
					r.acceptGap(map[int32]int64{0: 10})
				}
				r.write(0, 5)
				r.wantAll(time.Second)
				r.close(false)
				r.write(0, 5)
				r.move(0, 0)
				r.model.Lock()
				r.topic.logs[0].tenures = []tenure{first, {first.epoch + 2, 25}}
				r.model.Unlock()
				r.open()
				r.wantGap("lacks offsets 10 to ")
				r.acceptGap(map[int32]int64{0: 10})
				r.wantAll(time.Second)
			})
		})
	}
}

// isolate cuts a broker off from its cluster but not from clients: it goes on giving the answers that it gives now.
func (r *reader) isolate(broker int32) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: new(topicName)}}
	view, end := must(request.RequestWith(r.t.Context(), r.plain)), r.end(0)
	r.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		if r.KeepControl(); r.CurrentNode() != broker {
			return nil, nil, false
		}
		switch response := request.ResponseKind().(type) {
		case *kmsg.MetadataResponse:
			response.Brokers, response.Topics = view.Brokers, view.Topics
			return response, nil, true
		case *kmsg.ListOffsetsResponse:
			response.Topics = []kmsg.ListOffsetsResponseTopic{{Topic: topicName, Partitions: make([]kmsg.ListOffsetsResponseTopicPartition, 1)}}
			if request.(*kmsg.ListOffsetsRequest).Topics[0].Partitions[0].Timestamp == latest {
				response.Topics[0].Partitions[0].Offset = end
			}
			return response, nil, true
		case *kmsg.FetchResponse:
			if request.(*kmsg.FetchRequest).Topics[0].Partitions[0].FetchOffset > end {
				response.Topics = []kmsg.FetchResponseTopic{{Partitions: []kmsg.FetchResponseTopicPartition{{ErrorCode: kerr.OffsetOutOfRange.Code}}}}
				return response, nil, true
			}
		}
		return nil, nil, false
	})
}

func TestADeposedLeaderIsNotBelieved(t *testing.T) {
	withReader(t, 1, func(r *reader) {
		r.close(false)
		r.move(0, 1)
		r.open()
		r.wantAll(time.Second)
		r.isolate(1)
		r.move(0, 2)
		time.Sleep(3 * surveyEvery) // until then, nothing tells which of the two is right
		for range 20 {
			r.write(0, 1)
			r.wantAll(time.Second)
			r.wantProblem("")
			time.Sleep(time.Second)
		}
		for range 2 * brokerCount {
			r.acceptGap(nil) // there is none, so nothing is read again
			r.wantAll(time.Second)
		}
	})
}

func TestEpochsThatStartAgainAreNamed(t *testing.T) {
	withReader(t, 1, func(r *reader) {
		r.stop()
		check(r.t, (&ledger{table: r.table, topic: topicName}).write(r.t.Context(), func(m *memo) { m.Leaders[0] = 7 }))
		r.start()
		wantError(r.t, r.await(time.Second), "epoch 1, but the table has read from epoch 7")
		r.acceptGap(nil)
		r.wantAll(time.Second)
	})
}

// As when a broker that is too old to have topic ids gets a new topic of the same name.
func TestWaitingDoesNotSucceedOnALogThatHasShrunk(t *testing.T) {
	withReader(t, 1, func(r *reader) {
		var shrunk atomic.Bool
		r.ControlKey(kmsg.ListOffsets.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
			r.KeepControl()
			response := request.ResponseKind().(*kmsg.ListOffsetsResponse)
			response.Topics = []kmsg.ListOffsetsResponseTopic{{Topic: topicName, Partitions: []kmsg.ListOffsetsResponseTopicPartition{{Offset: 3}}}}
			return response, nil, shrunk.Load()
		})
		synctest.Wait()
		shrunk.Store(true)
		r.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Err: kerr.OffsetOutOfRange, Count: -1})
		r.wantGap("Kafka has lost records")
	})
}

func TestATopicIsKnownByItsIDOnceBrokersHaveThem(t *testing.T) {
	withReader(t, 1, func(r *reader) {
		r.stop()
		g := &ledger{table: r.table, topic: topicName}
		old := g.cursors()[0]
		old.TopicID = [16]byte{}
		check(r.t, g.write(r.t.Context(), func(*memo) {}, old))
		r.start()
		r.wantAll(time.Second)
		r.close(false)
		r.recreate(1, 0)
		r.write(0, 20)
		r.open()
		r.wantGap("deleted and created again")
	})
}
