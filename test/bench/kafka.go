package main

import (
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"log"
	"os"
	"strconv"
	"time"

	"github.com/klauspost/compress/s2"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
)

const (
	topic       = "shop.public.orders"
	partitions  = 4
	batchEvents = 200
)

// A batch is a record batch, compressed beforehand so that producing it takes no core from what is measured.
type batch struct {
	partition int32
	events    int
	bytes     []byte
	// marker is the lsn of the last event, if no later event replaces its row. Else it is 0.
	marker int64
}

// batches returns every change as an event, in the partition that its id selects.
func batches(h *history) (all []batch, eventBytes int64) {
	var open [partitions]batch
	seal := func(b *batch, marker int64) {
		all = append(all, batch{b.partition, b.events, recordBatch(b.bytes, b.events), marker})
		b.bytes, b.events = b.bytes[:0], 0
	}
	var lsn int64
	var scratch []byte
	for o := range h.changes() {
		lsn++
		b := &open[o.id%partitions]
		b.partition = int32(o.id % partitions)
		record := kmsg.Record{OffsetDelta: int32(b.events)}
		record.Key, record.Value = event(o, lsn)
		scratch = record.AppendTo(scratch[:0]) // it starts with its length, here a 0 of one byte
		b.bytes = append(binary.AppendVarint(b.bytes, int64(len(scratch)-1)), scratch[1:]...)
		b.events++
		eventBytes += int64(len(record.Value))
		if b.events >= batchEvents && h.versions[o.id] == o.version {
			seal(b, lsn)
		}
	}
	for i := range open {
		if open[i].events > 0 {
			seal(&open[i], 0)
		}
	}
	return all, eventBytes / lsn
}

func recordBatch(records []byte, count int) []byte {
	const snappy, lengthEnd, checksumAt = 2, 12, 17
	now := time.Now().UnixMilli()
	bytes := (&kmsg.RecordBatch{
		PartitionLeaderEpoch: -1, Magic: 2, Attributes: snappy, LastOffsetDelta: int32(count - 1), FirstTimestamp: now, MaxTimestamp: now,
		ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1, NumRecords: int32(count), Records: s2.EncodeSnappy(nil, records),
	}).AppendTo(nil)
	binary.BigEndian.PutUint32(bytes[lengthEnd-4:], uint32(len(bytes)-lengthEnd))
	binary.BigEndian.PutUint32(bytes[checksumAt:], crc32.Checksum(bytes[checksumAt+4:], crc32.MakeTable(crc32.Castagnoli)))
	return bytes
}

// A broker is franz-go's kfake, in this process and on loopback. It serves stored batches as they are, for a small
// share of a core, where Kafka's JVM would compete with the consumer.
type broker struct {
	cluster *kfake.Cluster
	client  *kgo.Client
	address string
}

func startBroker() (*broker, error) {
	// kfake keeps a log segment in one slice, and stalls while it copies a large one to grow it.
	smallSegments := kfake.BrokerConfigs(map[string]string{"log.segment.bytes": "2097152"})
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(partitions, topic), smallSegments)
	if err != nil {
		return nil, err
	}
	k := &broker{cluster: cluster, address: cluster.ListenAddrs()[0]}
	versions := kversion.Stable()
	versions.SetMaxKeyVersion(int16(kmsg.Produce), 12) // later ones name a topic by its id
	if k.client, err = kgo.NewClient(kgo.SeedBrokers(k.address), kgo.MaxVersions(versions)); err != nil {
		cluster.Close()
		return nil, err
	}
	return k, nil
}

func (k *broker) close() {
	k.client.Close()
	k.cluster.Close()
}

// produce returns once the batch is acknowledged.
func (k *broker) produce(ctx context.Context, b batch) error {
	request := kmsg.NewPtrProduceRequest()
	request.Acks, request.TimeoutMillis = -1, 10_000
	request.Topics = []kmsg.ProduceRequestTopic{{
		Topic: topic, Partitions: []kmsg.ProduceRequestTopicPartition{{Partition: b.partition, Records: b.bytes}},
	}}
	response, err := request.RequestWith(ctx, k.client.SeedBrokers()[0])
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(response.Topics[0].Partitions[0].ErrorCode)
}

// fetch is the bare consumer: a stock client that reads so many events, and does nothing but show each fetch.
func fetch(ctx context.Context, address string, events int64, show func(kgo.Fetches)) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(address), kgo.ConsumeTopics(topic))
	if err != nil {
		return err
	}
	defer client.Close()
	for events > 0 {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return err
		}
		show(fetches)
		events -= int64(fetches.NumRecords())
	}
	return nil
}

// bareArgument, followed by a broker and a number of events, makes this program the bare consumer, whose processor time
// is then that of a process of its own.
const bareArgument = "bare-consumer"

func beBareConsumerIfAsked() {
	if len(os.Args) != 4 || os.Args[1] != bareArgument {
		return
	}
	events, err := strconv.ParseInt(os.Args[3], 10, 64)
	if err := errors.Join(err, fetch(context.Background(), os.Args[2], events, func(kgo.Fetches) {})); err != nil {
		log.Fatal("bare consumer: ", err)
	}
	os.Exit(0)
}
