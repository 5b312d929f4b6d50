//go:build linux

package limits

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"
)

func TestLargeMessages(t *testing.T) {
	const length, senders = 3_000_000, 10
	messages := sized(20, 1000)
	message := func(id int) []byte { return fmt.Appendf(nil, `{"id":%d,"note":"%s"}`+"\n", id, noise(id, length)) }
	check := func(r *rig) {
		r.want("SELECT count(*), sum(length(note)) / count(*) FROM notes", messages, "3000000.0")
		r.want(fmt.Sprintf("SELECT id FROM notes WHERE note LIKE '%s%%'", noise(messages-1, 40)), messages-1)
	}
	t.Run("Kafka", func(t *testing.T) {
		r, kafka := start(t), startKafka(t)
		kafka.create("notes", 4)
		producer := kafka.producer(kgo.ProducerBatchMaxBytes(4<<20), kgo.ProducerBatchCompression(kgo.NoCompression()))
		for id := range messages {
			must(t, producer.ProduceSync(t.Context(), &kgo.Record{Topic: "notes", Partition: int32(id % 4), Value: message(id)}).FirstErr())
		}
		r.create("notes", kafka, "note:STRING")
		check(r)
	})
	t.Run("pushes", func(t *testing.T) {
		r := start(t)
		r.create("notes", nil, "note:STRING")
		var sending errgroup.Group
		for sender := range senders {
			sending.Go(func() error {
				var body []byte
				for id := sender; id < messages; id += senders {
					body = append(body, message(id)...)
				}
				return r.push(t.Context(), "notes", body)
			})
		}
		must(t, sending.Wait())
		check(r)
	})
}

func TestAThousandColumns(t *testing.T) {
	const width = 1000
	r, dense, sparse := start(t), sized(300, 50_000), sized(3000, 100_000)
	var columns []string
	for i := range width - 1 {
		columns = append(columns, fmt.Sprintf("c%d:%s", i, []string{"LONG", "DOUBLE", "STRING"}[i%3]))
	}
	r.create("wide", nil, columns...)
	var body []byte
	for id := range dense + sparse {
		body = fmt.Appendf(body, `{"id":%d`, id)
		for i := 0; i < width-1 && id < dense; i++ {
			body = fmt.Appendf(body, `,"c%d":%d`, i, (id*7919+i)*104729%1_000_003)
		}
		body = append(body, "}\n"...)
	}
	must(t, r.push(t.Context(), "wide", body))
	r.want("SELECT count(*), count(c998) FROM wide", dense+sparse, dense)
	var reading errgroup.Group
	for i := range sized(2, 20) {
		reading.Go(func() error {
			answer, err := r.Query(t.Context(), fmt.Sprintf("SELECT * FROM wide ORDER BY c%d LIMIT 100", i))
			if err == nil && (len(answer.Rows) != 100 || len(answer.Rows[0]) != width) {
				err = fmt.Errorf("got %d rows", len(answer.Rows))
			}
			return err
		})
	}
	must(t, reading.Wait())
}

// All the topics fill at once while their tables are paused, as after an outage.
func TestManyTables(t *testing.T) {
	const partitions, length = 4, 1000
	r, kafka, tables, rows := start(t), startKafka(t), sized(30, 200), sized(1500, 10_000)
	producer := kafka.producer()
	tell := func(table int, action string) {
		_, err := r.Post(t.Context(), fmt.Sprintf("/tables/t%d/%s", table, action), nil)
		must(t, err)
	}
	for table := range tables {
		name := fmt.Sprint("t", table)
		kafka.create(name, partitions)
		r.create(name, kafka, "note:STRING")
		tell(table, "pauseConsumption")
		var records []*kgo.Record
		for id := range rows {
			records = append(records, &kgo.Record{Topic: name, Partition: int32(id % partitions), Value: fmt.Appendf(nil, `{"id":%d,"note":"%s"}`, id, noise(id, length))})
		}
		must(t, producer.ProduceSync(t.Context(), records...).FirstErr())
	}
	var counts []string
	for table := range tables {
		tell(table, "resumeConsumption")
		counts = append(counts, fmt.Sprintf("SELECT count(note) AS n FROM t%d", table))
	}
	r.want("SELECT min(n), max(n) FROM ("+strings.Join(counts, " UNION ALL ")+")", rows, rows)
}
