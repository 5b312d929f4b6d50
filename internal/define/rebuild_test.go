package define

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/gamay-db/gamay/internal/ingest"
)

func TestATopicWhoseStartIsUnknownIsNotTakenForWhole(t *testing.T) {
	kafka, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "t"))
	if err != nil {
		t.Fatal(err)
	}
	defer kafka.Close()
	def, err := Parse("t", []byte(`{"schemaName":"t","dimensionFieldSpecs":[{"name":"id","dataType":"INT"}]}`),
		[]byte(`{"tableName":"t","tableType":"REALTIME","tableIndexConfig":{"streamConfigs":{"streamType":"kafka",
			"stream.kafka.topic.name":"t","stream.kafka.broker.list":"`+kafka.ListenAddrs()[0]+`"}}}`))
	if err != nil {
		t.Fatal(err)
	}
	const earliest = -2
	kafka.ControlKey(kmsg.ListOffsets.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		kafka.KeepControl()
		response := request.ResponseKind().(*kmsg.ListOffsetsResponse)
		response.Topics = []kmsg.ListOffsetsResponseTopic{{
			Topic: "t", Partitions: []kmsg.ListOffsetsResponseTopicPartition{{ErrorCode: kerr.TopicAuthorizationFailed.Code}},
		}}
		return response, nil, request.(*kmsg.ListOffsetsRequest).Topics[0].Partitions[0].Timestamp == earliest
	})
	if err := CheckTopicIsWhole(t.Context(), def, ingest.Options{}); err == nil || !strings.Contains(err.Error(), "it is not known whether") {
		t.Errorf("got %v", err)
	}
}
