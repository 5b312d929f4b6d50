package server

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/vfs"
)

// A slowResume is a paused table t with one row and one unread record. It is being resumed at the topic's end, and
// Kafka does not say where that is until finish is called.
type slowResume struct {
	*Server
	broker  string
	produce func(id int)
	finish  func() error
}

func (r *slowResume) config(more string) *schema.Table {
	return configOf("t", fmt.Sprintf(`,"tableIndexConfig":{"streamConfigs":{"streamType":"kafka","stream.kafka.topic.name":"t",
		"stream.kafka.broker.list":%q,"stream.kafka.consumer.prop.auto.offset.reset":"smallest"%s}}`, r.broker, more))
}

func beginSlowResume(t *testing.T) *slowResume {
	cluster := kfake.MustCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "t"))
	t.Cleanup(cluster.Close)
	producer := must(kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.DefaultProduceTopic("t"), kgo.ProducerLinger(0)))
	t.Cleanup(producer.Close)
	r := &slowResume{Server: open(t, vfs.NewMem()), broker: cluster.ListenAddrs()[0], produce: func(id int) {
		check(t, producer.ProduceSync(t.Context(), kgo.StringRecord(fmt.Sprintf(`{"id":%d}`, id))).FirstErr())
	}}
	check(t, r.Store(background, define.PutSchema(schemaOf("t"), anyPut)))
	check(t, r.Store(background, define.CreateTable(r.config(""))))
	r.produce(1)
	check(t, r.AwaitSource(t.Context(), "t"))
	check(t, r.Pause(background, "t", ""))
	r.produce(2)

	asked, answer, resumed := make(chan struct{}), make(chan struct{}), make(chan error, 1)
	cluster.ControlKey(kmsg.ListOffsets.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		cluster.DropControl()
		close(asked)
		cluster.SleepControl(func() { <-answer })
		return nil, nil, false
	})
	go func() { resumed <- r.Resume(t.Context(), "t", new(ingest.Largest)) }()
	<-asked
	r.finish = func() error {
		close(answer)
		return <-resumed
	}
	return r
}

// A change that had to wait for Kafka would outlast the resume's patience, and so see it fail.
func TestChangesGoOnWhileAResumeWaitsForKafka(t *testing.T) {
	for name, change := range map[string]func(*testing.T, *slowResume){
		"another table": func(t *testing.T, r *slowResume) { create(t, r.Server, "other", 1) },
		"its own stream": func(t *testing.T, r *slowResume) {
			check(t, r.Store(background, define.UpdateTable(r.config(`,"stream.kafka.isolation.level":"read_uncommitted"`))))
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := beginSlowResume(t)
			change(t, r)
			check(t, r.finish())
			r.produce(3)
			check(t, r.AwaitSource(t.Context(), "t"))
			wantRows(t, r.Server, "t", 2)
		})
	}
}

func TestDeletingATableEndsItsResume(t *testing.T) {
	r := beginSlowResume(t)
	check(t, r.DeleteTable(background, "t"))
	wantError(t, r.finish(), "was deleted")
}
