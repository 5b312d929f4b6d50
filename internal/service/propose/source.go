package propose

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/vector"
)

// A Source is a Kafka cluster, and how to reach it.
type Source struct {
	Brokers  string            // host:port, separated by commas; empty if Settings name them
	Settings map[string]string // further stream settings, for every table
	Registry string            // the URL of a schema registry, for the topics that need one
	Rewrite  map[string]string // for this process's connections; a server has its own
}

// The stream settings that name the topic and the schema registry.
const (
	TopicKey    = "stream.kafka.topic.name"
	RegistryKey = "stream.kafka.decoder.prop.schema.registry.rest.url"
)

// ErrNoRegistry is the error of sampling a topic that needs a schema registry, from a Source that names none.
var ErrNoRegistry = errors.New("its messages were written through a schema registry")

const (
	streamPath = "ingestionConfig.streamIngestionConfig.streamConfigMaps[0]"
	decoderKey = "stream.kafka.decoder.class.name"

	avroDecoder = "org.apache.pinot.plugin.inputformat.avro.confluent.KafkaConfluentSchemaRegistryAvroMessageDecoder"
	jsonDecoder = "org.apache.pinot.plugin.inputformat.json.confluent.KafkaConfluentSchemaRegistryJsonMessageDecoder"
)

func (s *Source) settings(topic string) map[string]string {
	settings := map[string]string{"stream.kafka.consumer.prop.auto.offset.reset": "smallest"}
	maps.Copy(settings, s.Settings)
	if settings[TopicKey] = topic; s.Brokers != "" {
		settings["stream.kafka.broker.list"] = s.Brokers
	}
	return settings
}

// probe returns a table that is good for nothing but reading a topic.
func probe(settings map[string]string) (*schema.Definition, error) {
	t := Table{Name: "probe", Columns: []Column{{Name: "id", Type: vector.String}}, Key: []string{"id"}, stream: settings}
	def, err := t.Define()
	if err != nil {
		return nil, errors.New(strings.Replace(err.Error(), streamPath, "stream setting ", 1))
	}
	// An unknown key may be a misspelled part of a login, which is better said now than after a timeout.
	for pointer := range t.Config.Notes().Unrecognized {
		return nil, fmt.Errorf("the stream setting %s is not recognized", path.Base(pointer))
	}
	return def, nil
}

// Check reports a mistake in the settings or in a topic's name. It opens no connection.
func (s *Source) Check(topic string) error {
	_, err := probe(s.settings(topic))
	return err
}

// Topics returns the names of the topics, sorted.
func (s *Source) Topics(ctx context.Context) ([]string, error) {
	def, err := probe(s.settings("any"))
	if err != nil {
		return nil, err
	}
	return ingest.Topics(ctx, def.Stream, ingest.Options{Rewrite: s.Rewrite})
}

func (s *Source) read(ctx context.Context, settings map[string]string, n int) ([]ingest.Record, error) {
	def, err := probe(settings)
	if err != nil {
		return nil, err
	}
	return ingest.Sample(ctx, def, ingest.Options{Rewrite: s.Rewrite}, n)
}

// registryFrame is the length of what a registry's serializer puts before a message: a zero, and the schema's id.
const registryFrame = 5

// Sample returns a topic's records as JSON, and the stream settings that made them so. One cluster can hold topics of
// several formats, so the decoder is chosen for each, unless the settings name one.
func (s *Source) Sample(ctx context.Context, topic string, n int) (records []ingest.Record, settings map[string]string, err error) {
	settings = s.settings(topic)
	if settings[decoderKey] == "" {
		records, err = s.read(ctx, settings, n)
		at := slices.IndexFunc(records, func(r ingest.Record) bool { return len(r.Value) >= registryFrame && r.Value[0] == 0 })
		if at < 0 {
			return records, settings, err
		}
		if s.Registry == "" && settings[RegistryKey] == "" {
			return nil, nil, ErrNoRegistry
		}
		settings[decoderKey] = avroDecoder
		if body := records[at].Value[registryFrame:]; json.Valid(body) && body[0] == '{' {
			settings[decoderKey] = jsonDecoder
		}
	}
	if s.Registry != "" {
		settings[RegistryKey] = s.Registry
	}
	records, err = s.read(ctx, settings, n)
	return records, settings, err
}
