package main

import (
	"errors"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	topic      = "shop.public.orders"
	partitions = 4

	keptRecords = 1000 // of each partition
	movesEvery  = 15   // calls of forgetAndMove
)

// brokers are a Kafka cluster in this process, with a producer.
type brokers struct {
	*kfake.Cluster
	producer *kgo.Client
	calls    int
}

func startBrokers() (*brokers, error) {
	smallSegments := kfake.BrokerConfigs(map[string]string{"log.segment.bytes": "1048576"}) // it frees only whole ones
	cluster, err := kfake.NewCluster(kfake.NumBrokers(3), kfake.SeedTopics(partitions, topic), smallSegments)
	if err != nil {
		return nil, err
	}
	producer, err := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.DefaultProduceTopic(topic))
	if err != nil {
		cluster.Close()
		return nil, err
	}
	return &brokers{Cluster: cluster, producer: producer}, nil
}

func (b *brokers) close() {
	b.producer.Close()
	b.Close()
}

// forgetAndMove bounds the topic, which must have been read, and now and then elects new leaders.
func (b *brokers) forgetAndMove() (err error) {
	for _, p := range b.PartitionInfos(topic) {
		err = errors.Join(err, b.DeleteRecords(topic, p.Partition, max(p.LogStartOffset, p.HighWatermark-keptRecords)))
	}
	if b.calls++; b.calls%movesEvery == 0 {
		b.ShufflePartitionLeaders()
	}
	return err
}
