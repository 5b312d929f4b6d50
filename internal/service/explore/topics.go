package explore

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"

	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/refusal"
	"github.com/gamay-db/gamay/internal/service/propose"
)

// A Cluster is a way to reach Kafka that some tables share.
type Cluster struct {
	Settings map[string]string // the stream settings that are about the connection, with secrets masked
	Tables   []string
}

var connectionSetting = regexp.MustCompile(`(?i)(^|\.)(broker\.list$|bootstrap\.servers$|security\.protocol$|(sasl|ssl|schema\.registry|basic\.auth|bearer\.auth)\.)`)

// Clusters returns the ways in which some tables reach Kafka, in the order of the first table of each.
func (e Explorer) Clusters(tables []string) (clusters []Cluster) {
	for _, name := range tables {
		settings := e.connectionOf(name)
		if len(settings) == 0 {
			continue
		}
		if at := slices.IndexFunc(clusters, func(c Cluster) bool { return maps.Equal(c.Settings, settings) }); at >= 0 {
			clusters[at].Tables = append(clusters[at].Tables, name)
		} else {
			clusters = append(clusters, Cluster{settings, []string{name}})
		}
	}
	return clusters
}

// connectionOf reads the config as it is shown, since the definition holds secrets and the values of variables.
func (e Explorer) connectionOf(name string) map[string]string {
	var config struct {
		TableIndexConfig struct{ StreamConfigs map[string]string }
		IngestionConfig  struct {
			StreamIngestionConfig struct{ StreamConfigMaps []map[string]string }
		}
	}
	text, err := define.MaskedConfig(e.State, name)
	if err != nil || json.Unmarshal(text, &config) != nil {
		return nil
	}
	if def, _ := define.Stored(name, e.State); def.Stream == nil {
		return nil
	}
	settings := append(config.IngestionConfig.StreamIngestionConfig.StreamConfigMaps, config.TableIndexConfig.StreamConfigs)[0]
	maps.DeleteFunc(settings, func(key, _ string) bool { return !connectionSetting.MatchString(key) })
	return settings
}

// sourceOf borrows no table's secrets: whoever names the brokers must also know the login.
func (e Explorer) sourceOf(settings map[string]string, topic string) (*propose.Source, error) {
	source := &propose.Source{Settings: settings, Rewrite: e.Options.Rewrite}
	if err := source.Check(topic); err != nil {
		return nil, refusal.New(refusal.ErrInvalid, "Invalid stream: %w", err)
	}
	return source, nil
}

// Topics returns the sorted names of the topics that some stream settings can see.
func (e Explorer) Topics(ctx context.Context, settings map[string]string) ([]string, error) {
	source, err := e.sourceOf(settings, "any")
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, previewPatience)
	defer cancel()
	topics, err := source.Topics(ctx)
	if err != nil {
		return nil, refusal.New(refusal.ErrUnavailable, "Cannot list the topics: %w", err)
	}
	return topics, nil
}

// A Sample is some messages as JSON, and the stream settings that read them so. Pasted messages have none.
type Sample struct {
	Records []ingest.Record
	Stream  map[string]string
}

// Sample reads up to n of the oldest and newest records of the topic that some stream settings name.
func (e Explorer) Sample(ctx context.Context, settings map[string]string, n int) (sample Sample, err error) {
	topic := settings[propose.TopicKey]
	source, err := e.sourceOf(settings, topic)
	if err != nil {
		return sample, err
	}
	ctx, cancel := context.WithTimeout(ctx, previewPatience)
	defer cancel()
	switch sample.Records, sample.Stream, err = source.Sample(ctx, topic, n); {
	case errors.Is(err, propose.ErrNoRegistry):
		err = refusal.New(refusal.ErrInvalid, "Cannot read topic %q: %w; name it in the stream setting %s", topic, err, propose.RegistryKey)
	case err != nil:
		err = refusal.New(refusal.ErrUnavailable, "Cannot read topic %q: %w", topic, err)
	}
	return sample, err
}
