package stack

import (
	"context"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// The account that Kafka's SASL listener knows, by PLAIN and by SCRAM-SHA-512.
const (
	User     = "reader"
	Password = "only-for-tests"
)

// MaxMessage is the size of the largest record, in bytes.
const MaxMessage = 16 << 20

// Kafka is one node that is both broker and controller.
type Kafka struct {
	*program
	// Its listeners. TLS is verified by the PEM file Certificate.
	Address, SASL, TLS string
	Certificate        string

	client *kgo.Client
}

func (s *Stack) startKafka(ctx context.Context) error {
	p, err := s.add("kafka", false)
	if err != nil {
		return err
	}
	k := &Kafka{program: p, Address: freeAddress(), SASL: freeAddress(), TLS: freeAddress(), Certificate: p.path("certificate.pem")}
	if err := writeCertificate(pkix.Name{CommonName: "kafka"}, k.Certificate, p.path("keystore.pem")); err != nil {
		return err
	}
	controller := freeAddress()
	listeners := fmt.Sprintf("PLAINTEXT://%s,SASL_PLAINTEXT://%s,SSL://%s", k.Address, k.SASL, k.TLS)
	const sasl, modules = "listener.name.sasl_plaintext.", "org.apache.kafka.common.security."
	settings := Settings{
		"process.roles": "broker,controller", "node.id": "1", "log.dirs": p.path("data"),
		"listeners": listeners + ",CONTROLLER://" + controller, "advertised.listeners": listeners,
		"listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT,SSL:SSL,CONTROLLER:PLAINTEXT",
		"controller.listener.names":      "CONTROLLER", "controller.quorum.voters": "1@" + controller,

		"sasl.enabled.mechanisms":               "PLAIN,SCRAM-SHA-512",
		sasl + "plain.sasl.jaas.config":         fmt.Sprintf("%splain.PlainLoginModule required user_%s=%q;", modules, User, Password),
		sasl + "scram-sha-512.sasl.jaas.config": modules + "scram.ScramLoginModule required;",
		"ssl.keystore.type":                     "PEM", "ssl.keystore.location": p.path("keystore.pem"),

		"offsets.topic.replication.factor": "1", "offsets.topic.num.partitions": "1",
		"transaction.state.log.replication.factor": "1", "transaction.state.log.min.isr": "1", "transaction.state.log.num.partitions": "1",
		"group.initial.rebalance.delay.ms": "0", "message.max.bytes": strconv.Itoa(MaxMessage),
	}
	if err := settings.write(p.path("server.properties")); err != nil {
		return err
	}
	account := fmt.Sprintf("SCRAM-SHA-512=[name=%s,password=%s]", User, Password)
	format := s.java("kafka.tools.StorageTool", "format", "--cluster-id", "Z2FtYXktbGl2ZS10ZXN0cw", "--config", "server.properties", "--add-scram", account)
	if err := p.prepare(ctx, format...); err != nil {
		return err
	}
	if k.client, err = k.NewClient(); err != nil {
		return err
	}
	s.Kafka = k
	p.args = s.java("kafka.Kafka", "server.properties")
	p.ready = func(ctx context.Context) error {
		metadata, err := kadm.NewClient(k.client).BrokerMetadata(ctx)
		if err == nil && len(metadata.Brokers) == 0 {
			err = errors.New("the broker has not registered")
		}
		return err
	}
	return p.Start(ctx)
}

// NewClient connects to the plain listener. The caller closes the client.
func (k *Kafka) NewClient(options ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(append(options, kgo.SeedBrokers(k.Address), kgo.MetadataMinAge(100*time.Millisecond))...)
}

// CreateTopic returns once the topic can be read.
func (k *Kafka) CreateTopic(ctx context.Context, topic string, partitions int) error {
	if _, err := kadm.NewClient(k.client).CreateTopic(ctx, int32(partitions), 1, nil, topic); err != nil {
		return fmt.Errorf("create topic %s: %w", topic, err)
	}
	return k.await(ctx, func(ctx context.Context) error {
		_, err := k.ends(ctx, topic)
		return err
	})
}

// DeleteTopic returns once the topic can no longer be read.
func (k *Kafka) DeleteTopic(ctx context.Context, topic string) error {
	if _, err := kadm.NewClient(k.client).DeleteTopic(ctx, topic); err != nil {
		return fmt.Errorf("delete topic %s: %w", topic, err)
	}
	return k.await(ctx, func(ctx context.Context) error {
		if _, err := k.ends(ctx, topic); err == nil {
			return fmt.Errorf("topic %s still exists", topic)
		}
		return nil
	})
}

// Read returns what a topic without transactions holds now, in the order of its arrival here.
func (k *Kafka) Read(ctx context.Context, topic string) ([]*kgo.Record, error) {
	ends, err := k.ends(ctx, topic)
	if err != nil {
		return nil, err
	}
	var total int64
	for _, end := range ends {
		total += end.Offset
	}
	consumer, err := k.NewClient(kgo.ConsumeTopics(topic), kgo.FetchMaxWait(100*time.Millisecond))
	if err != nil {
		return nil, err
	}
	defer consumer.Close()
	var records []*kgo.Record
	for int64(len(records)) < total {
		fetches := consumer.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return nil, fmt.Errorf("read topic %s: %w", topic, err)
		}
		for record := range fetches.RecordsAll() {
			if record.Offset < ends[record.Partition].Offset {
				records = append(records, record)
			}
		}
	}
	return records, nil
}

func (k *Kafka) ends(ctx context.Context, topic string) (map[int32]kadm.ListedOffset, error) {
	ends, err := kadm.NewClient(k.client).ListEndOffsets(ctx, topic)
	if err = errors.Join(err, ends.Error()); err != nil {
		return nil, fmt.Errorf("topic %s: %w", topic, err)
	}
	return ends[topic], nil
}
