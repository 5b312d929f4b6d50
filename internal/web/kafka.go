package web

import (
	"net/http"
	"strings"

	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/service/propose"
)

// shownMessageBytes leaves room for the schema that Kafka Connect puts before a wide row.
const shownMessageBytes = 64 << 10

// A streamRequest is a body and not a URL, since its settings may hold secrets.
type streamRequest struct {
	Stream map[string]string `json:"stream"`
}

const streamShape = `{"stream": {"stream.kafka.broker.list": "HOST:PORT", ...}}`

type clusterReply struct {
	Stream map[string]string `json:"stream"`
	Tables []string          `json:"tables"`
}

func (a *api) listClusters(w http.ResponseWriter, r *http.Request) error {
	clusters := []clusterReply{}
	for _, c := range a.explorer().Clusters(inDatabase(r, a.service.TableNames())) {
		clusters = append(clusters, clusterReply{c.Settings, c.Tables})
	}
	return answer(w, map[string][]clusterReply{"clusters": clusters})
}

type topicReply struct {
	Name     string `json:"name"`
	Internal bool   `json:"internal"`
}

func (a *api) listTopics(w http.ResponseWriter, r *http.Request) error {
	given, err := readParts[streamRequest](r, a.limits.config(), streamShape)
	if err != nil {
		return err
	}
	names, err := a.explorer().Topics(r.Context(), given.Stream)
	if err != nil {
		return err
	}
	topics := []topicReply{}
	for _, name := range names {
		topics = append(topics, topicReply{name, propose.InternalTopic(name) != ""})
	}
	return answer(w, map[string][]topicReply{"topics": topics})
}

type recordReply struct {
	Partition int32   `json:"partition"`
	Offset    int64   `json:"offset"`
	Key       *string `json:"key"`
	Value     *string `json:"value"`
	Bytes     int     `json:"bytes"` // of the whole value
	Clipped   bool    `json:"clipped"`
}

func (a *api) sampleMessages(w http.ResponseWriter, r *http.Request) error {
	n, err := countParameter(r, "messages", 20, 1000)
	if err != nil {
		return err
	}
	given, err := readParts[streamRequest](r, a.limits.config(), streamShape)
	if err != nil {
		return err
	}
	sample, err := a.explorer().Sample(r.Context(), given.Stream, n)
	if err != nil {
		return err
	}
	messages := []recordReply{}
	for _, record := range sample.Records {
		messages = append(messages, describeRecord(record))
	}
	return answer(w, map[string][]recordReply{"messages": messages})
}

func describeRecord(r ingest.Record) recordReply {
	shown := func(data []byte) *string {
		if data == nil {
			return nil
		}
		return new(strings.ToValidUTF8(string(data[:min(len(data), shownMessageBytes)]), "\uFFFD"))
	}
	return recordReply{r.Partition, r.Offset, shown(r.Key), shown(r.Value), len(r.Value), max(len(r.Key), len(r.Value)) > shownMessageBytes}
}
