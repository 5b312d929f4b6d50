package ingest

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gamay-db/gamay/internal/ingest/internal/decode"
)

const orderColumns = "id:LONG* version:LONG customer_id:INT status:STRING country:STRING paid:INT due:INT amount:DOUBLE note:STRING created_at:LONG"

func orderRules() (rules []string) {
	for column := range strings.FieldsSeq(orderColumns) {
		name, _, _ := strings.Cut(column, ":")
		rules = append(rules, fmt.Sprintf("%s = jsonPath(payload, '$.after.%[1]s')", name))
	}
	return rules
}

// orders returns rows as flat JSON, and as the events of 2 KB that Debezium would send with their schema.
func orders(n int) (rows, events [][]byte) {
	r := rand.New(rand.NewPCG(1, 2))
	schema := `{"type":"struct","fields":[` + strings.Repeat(`{"type":"int64","optional":true,"field":"a_field_name"},`, 36) + `{}]}`
	for i := range n {
		row := fmt.Appendf(nil, `{"id":%d,"version":%d,"customer_id":%d,"status":%q,"country":"C%d","paid":%d,"due":%d,"amount":%.2f,"note":"ring bell %d","created_at":%d}`,
			r.IntN(n/2), i, r.IntN(1e5), []string{"NEW", "PAID", "SHIPPED"}[r.IntN(3)], r.IntN(50), r.IntN(100), r.IntN(100), r.Float64()*500, r.IntN(1e6), 17e11+int64(i))
		rows, events = append(rows, row), append(events, fmt.Appendf(nil,
			`{"schema":%s,"payload":{"before":null,"after":%s,"source":{"version":"3.6.1.Final","connector":"postgresql","name":"shop","ts_ms":%d,`+
				`"snapshot":"false","db":"shop","sequence":"[\"%[4]d\",\"%[4]d\"]","schema":"public","table":"orders","txId":%[4]d,"lsn":%[4]d,"xmin":null},`+
				`"transaction":null,"op":"u","ts_ms":%[3]d}}`, schema, row, 17e11+int64(i), 1e7+100*i))
	}
	return rows, events
}

func reportPerMessage(b *testing.B, messages int) {
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*messages), "ns/message")
}

func decoding(values [][]byte, rules []string) func() {
	decoder := must(decode.Compile(must(define(orderColumns, rules, nil)))).NewDecoder(decode.Limits{MessageBytes: 1 << 20, JSONNesting: 512})
	var messages []decode.Message
	for _, value := range values {
		messages = append(messages, decode.Message{Key: []byte(`{"id":1}`), Value: value})
	}
	return func() {
		decoder.Decode(messages, nil)
		if o := decoder.Outcomes[0]; !o.IsRow() {
			panic(o.Err)
		}
	}
}

func TestDecodingAllocatesNothingPerRow(t *testing.T) {
	_, events := orders(1000)
	for i := 0; i < len(events); i += 3 {
		events[i] = bytes.Replace(events[i], []byte(`"op":"u"`), []byte(`"op":"d"`), 1)
	}
	rules := orderRules()[:8]
	rules = append(rules, "note = upper(jsonPathString(payload, '$.after.note', ''))", "filter = op = 'r'")
	if n := testing.AllocsPerRun(3, decoding(events, rules)); n > 10 {
		t.Errorf("%v allocations for %d rows", n, len(events))
	}
}

func BenchmarkDecode(b *testing.B) {
	rows, events := orders(500)
	for name, decode := range map[string]func(){"flat": decoding(rows, nil), "debezium": decoding(events, orderRules())} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				decode()
			}
			reportPerMessage(b, len(rows))
		})
	}
}

func BenchmarkPush(b *testing.B) {
	rows, _ := orders(200_000)
	body := bytes.Join(rows, []byte("\n"))
	for b.Loop() {
		r := newRig(b, must(define(orderColumns, nil, nil)), Limits{})
		if accepted, _, err := r.Push(b.Context(), bytes.NewReader(body), PushOptions{}); int(accepted) != len(rows) {
			b.Fatal(err)
		}
		r.close()
	}
	reportPerMessage(b, len(rows))
}

func BenchmarkKafka(b *testing.B) {
	_, events := orders(100_000)
	var records []*kgo.Record
	for i, event := range events {
		records = append(records, &kgo.Record{Value: event, Partition: int32(i % 4)})
	}
	kafka := newBroker(b).create(4)
	kafka.produce(records, kgo.ProducerBatchCompression(kgo.SnappyCompression()), kgo.ProducerBatchMaxBytes(1<<20))
	for b.Loop() {
		r := newRig(b, must(define(orderColumns, orderRules(), kafka.settings(nil))), Limits{})
		if err := r.await(time.Minute); err != nil {
			b.Fatal(err)
		}
		r.close()
	}
	reportPerMessage(b, len(events))
}
