package quickstart

import (
	"context"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	shopSeed   = 1
	partitions = 3

	compactEvery   = time.Minute
	keepTombstones = 10 * time.Minute
)

// A Demo is a broker and the shop that writes to it. Run must not overlap with itself or with Close.
type Demo struct {
	cluster   *kfake.Cluster
	producer  *kgo.Client
	shop      *shop
	connector *connector
}

// Start opens a broker on a free loopback port and writes the shop's initial snapshot to it.
func Start(ctx context.Context) (*Demo, error) {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1),
		kfake.BrokerConfigs(map[string]string{"log.cleaner.backoff.ms": fmt.Sprint(compactEvery.Milliseconds())}))
	if err != nil {
		return nil, fmt.Errorf("start the demo's broker: %w", err)
	}
	producer, err := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.ProducerLinger(0))
	if err != nil {
		cluster.Close()
		return nil, fmt.Errorf("connect to the demo's broker: %w", err)
	}
	now := time.Now()
	d := &Demo{cluster: cluster, producer: producer, shop: newShop(shopSeed, now), connector: newConnector()}
	if err := d.fillTopics(ctx, now); err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

// Close stops the broker, whose messages are gone with it.
func (d *Demo) Close() {
	d.producer.Close()
	d.cluster.Close()
}

// Broker returns the broker's host and port.
func (d *Demo) Broker() string { return d.cluster.ListenAddrs()[0] }

// Run keeps the shop trading until ctx ends, which is no error.
func (d *Demo) Run(ctx context.Context) error {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case now := <-ticker.C:
			if err := d.trade(ctx, now, 1); err != nil && ctx.Err() == nil {
				return err
			}
		}
	}
}

func (d *Demo) fillTopics(ctx context.Context, now time.Time) error {
	compacted := map[string]*string{
		"cleanup.policy":      new("compact"),
		"retention.ms":        new("-1"),
		"delete.retention.ms": new(fmt.Sprint(keepTombstones.Milliseconds())),
	}
	admin := kadm.NewClient(d.producer)
	for _, table := range relations {
		if _, err := admin.CreateTopic(ctx, partitions, 1, compacted, table.topic); err != nil {
			return fmt.Errorf("create topic %s: %w", table.topic, err)
		}
	}
	records, err := d.connector.snapshot(d.shop.snapshot(), now)
	if err != nil {
		return err
	}
	return d.produce(ctx, records)
}

// trade runs the shop for some ticks from start, and returns once the broker has their changes.
func (d *Demo) trade(ctx context.Context, start time.Time, ticks int) error {
	var records []*kgo.Record
	for i := range ticks {
		now := start.Add(time.Duration(i) * tick)
		transaction, err := d.connector.transaction(d.shop.step(now), now)
		if err != nil {
			return err
		}
		records = append(records, transaction...)
	}
	return d.produce(ctx, records)
}

func (d *Demo) produce(ctx context.Context, records []*kgo.Record) error {
	if err := d.producer.ProduceSync(ctx, records...).FirstErr(); err != nil {
		return fmt.Errorf("write the shop's changes: %w", err)
	}
	return nil
}
