package kafka

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const topicName = "events"

// A topic is one in a cluster of several brokers, with a model of its logs. Its producers do not cross the network
// that a source does.
//
// kfake cannot cut a log short. So the answers about leaders' epochs come from the model, where an unclean election
// says that the last records are the new leader's own, and thus others than those that were there before.
type topic struct {
	*kfake.Cluster
	*network
	t *testing.T

	plain, transactional *kgo.Client
	open                 []*entry // of the transaction that is under way
	written              int

	model      sync.Mutex
	generation int
	logs       []*partitionLog
}

type partitionLog struct {
	leader  int32
	tenures []tenure // those that left records, and the present one
	entries []*entry
}

// A tenure is a leader's epoch, and the offset of its first record.
type tenure struct {
	epoch int32
	from  int64
}

func (l *partitionLog) epoch() int32 { return l.tenures[len(l.tenures)-1].epoch }

// An entry is a record that adds its serial number to its key's sum.
type entry struct {
	offset      int64
	key, serial int
	committed   bool
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newTopic(t *testing.T, partitions int) *topic {
	k := &topic{t: t, network: &network{links: map[*link]bool{}}}
	k.Cluster = kfake.MustCluster(kfake.Ports(firstPort, firstPort+1, firstPort+2), kfake.ListenFn(k.Listen))
	t.Cleanup(k.Close)
	k.ControlKey(kmsg.OffsetForLeaderEpoch.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		k.KeepControl()
		return k.answerAboutEpochs(request), nil, true
	})
	k.create(partitions)
	t.Cleanup(k.closeProducers)
	return k
}

func (k *topic) create(partitions int) {
	check(k.t, k.CreateTopic(topicName, int32(partitions), nil))
	producer := func(more ...kgo.Opt) *kgo.Client {
		return must(kgo.NewClient(append(more, kgo.SeedBrokers(addressOf(0)), kgo.Dialer(k.DialContext), kgo.DefaultProduceTopic(topicName),
			kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0), kgo.ProducerBatchCompression(kgo.NoCompression()),
			kgo.MetadataMinAge(10*time.Millisecond), kgo.RetryBackoffFn(func(int) time.Duration { return 10 * time.Millisecond }))...))
	}
	k.plain, k.transactional = producer(), producer(kgo.TransactionalID(fmt.Sprint("writer", k.generation)), kgo.TransactionTimeout(15*time.Minute))
	k.modelNewPartitions()
}

func (k *topic) closeProducers() {
	k.plain.Close()
	k.transactional.Close()
}

// recreate leaves the topic missing for a while.
func (k *topic) recreate(partitions int, missing time.Duration) {
	k.endTransaction(false)
	k.closeProducers()
	k.model.Lock()
	k.generation, k.logs = k.generation+1, nil
	k.model.Unlock()
	check(k.t, k.DeleteTopic(topicName))
	time.Sleep(missing)
	k.create(partitions)
}

func (k *topic) grow() {
	must(kadm.NewClient(k.plain).CreatePartitions(k.t.Context(), 1, topicName))
	k.modelNewPartitions()
	k.plain.ForceMetadataRefresh()
	k.transactional.ForceMetadataRefresh()
	time.Sleep(100 * time.Millisecond)
}

// modelNewPartitions also spreads them evenly, where kfake leaves that to chance.
func (k *topic) modelNewPartitions() {
	for _, p := range k.PartitionInfos(topicName)[len(k.logs):] {
		k.model.Lock()
		k.logs = append(k.logs, &partitionLog{leader: p.Leader, tenures: []tenure{{p.Epoch, 0}}})
		k.model.Unlock()
		k.move(p.Partition, p.Partition%brokerCount)
	}
}

func (k *topic) end(partition int32) int64 {
	return k.PartitionInfo(topicName, partition).HighWatermark
}

func (k *topic) move(partition, broker int32) { k.elect(partition, broker, k.end(partition)) }

// elect makes a broker the leader that has a partition's records up to an offset.
func (k *topic) elect(partition, broker int32, has int64) {
	k.model.Lock()
	l := k.logs[partition]
	next := tenure{l.epoch() + 1, has}
	l.leader, l.tenures = broker, append(slices.DeleteFunc(l.tenures, func(t tenure) bool { return t.from >= has }), next)
	k.model.Unlock()
	check(k.t, k.MoveTopicPartition(topicName, partition, broker))
}

// answerAboutEpochs gives, as Kafka does, the greatest epoch up to the one that is asked about, and where it ends.
func (k *topic) answerAboutEpochs(request kmsg.Request) kmsg.Response {
	k.model.Lock()
	defer k.model.Unlock()
	answers := kmsg.OffsetForLeaderEpochResponseTopic{Topic: topicName}
	for _, asked := range request.(*kmsg.OffsetForLeaderEpochRequest).Topics[0].Partitions {
		a := kmsg.OffsetForLeaderEpochResponseTopicPartition{Partition: asked.Partition, LeaderEpoch: asked.LeaderEpoch}
		if int(asked.Partition) >= len(k.logs) {
			a.ErrorCode = kerr.UnknownTopicOrPartition.Code
		} else if l := k.logs[asked.Partition]; l.leader != k.CurrentNode() || l.epoch() != asked.CurrentLeaderEpoch || l.epoch() <= asked.LeaderEpoch {
			a.ErrorCode = kerr.FencedLeaderEpoch.Code
		} else {
			later := slices.IndexFunc(l.tenures, func(t tenure) bool { return t.epoch > asked.LeaderEpoch })
			if a.EndOffset = l.tenures[later].from; later > 0 {
				a.LeaderEpoch = l.tenures[later-1].epoch
			}
		}
		answers.Partitions = append(answers.Partitions, a)
	}
	response := request.ResponseKind().(*kmsg.OffsetForLeaderEpochResponse)
	response.Topics = append(response.Topics, answers)
	return response
}

// produce writes n records to a partition, each with so many bytes of padding.
func (k *topic) produce(client *kgo.Client, partition int32, n, padding int) (entries []*entry) {
	var records []*kgo.Record
	for range n {
		k.written++
		e := &entry{key: 1000*k.generation + 10*int(partition) + k.written%3, serial: k.written, committed: client == k.plain}
		value := fmt.Appendf(nil, `{"id":%d,"sum":%d%*s}`, e.key, e.serial, padding, "")
		entries, records = append(entries, e), append(records, &kgo.Record{Partition: partition, Value: value})
	}
	check(k.t, client.ProduceSync(k.t.Context(), records...).FirstErr())
	for i, e := range entries {
		e.offset = records[i].Offset
	}
	k.logs[partition].entries = append(k.logs[partition].entries, entries...)
	return entries
}

func (k *topic) write(partition int32, n int) { k.produce(k.plain, partition, n, 0) }

func (k *topic) writeToAll(n int) {
	for partition := range k.logs {
		k.write(int32(partition), n)
	}
}

func (k *topic) writeInTransaction(partition int32, n int) {
	if k.open == nil {
		check(k.t, k.transactional.BeginTransaction())
	}
	k.open = append(k.open, k.produce(k.transactional, partition, n, 0)...)
}

func (k *topic) endTransaction(commit bool) {
	if k.open == nil {
		return
	}
	check(k.t, k.transactional.EndTransaction(k.t.Context(), kgo.TransactionEndTry(commit)))
	for _, e := range k.open {
		e.committed = commit
	}
	k.open = nil
}

// addUp adds the committed records between two offsets of a partition to sums.
func (l *partitionLog) addUp(sums map[int]int, from, to int64) {
	first, _ := slices.BinarySearchFunc(l.entries, from, func(e *entry, offset int64) int { return cmp.Compare(e.offset, offset) })
	for _, e := range l.entries[first:] {
		if e.committed && e.offset < to {
			sums[e.key] += e.serial
		}
	}
}
