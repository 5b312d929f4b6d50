package ingest

import (
	"context"
	"encoding/json"
	"log/slog"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"go.uber.org/goleak"

	"github.com/gamay-db/gamay/internal/infer"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/vfs"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var quiet = slog.New(slog.DiscardHandler)

type object = map[string]any

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

var columnSpec = regexp.MustCompile(`^([^:]+):(\w+)(\[\])?(?:\((\d+),(\w+)\))?([*!]?)$`)

// define reads columns such as "id:INT* tags:STRING[] n:INT! s:STRING(3,ERROR)", where * marks the primary key of an
// upsert table and ! a column without nulls. A rule is "column = transform" or "filter = condition", or
// gives JSON to add to the table's config: "+table = {...}", "+ingestion = {...}" or "+stream = {...}".
func define(columns string, rules []string, stream object) (*schema.Definition, error) {
	var fields, transforms []object
	var key []string
	for spec := range strings.FieldsSeq(columns) {
		m := columnSpec.FindStringSubmatch(spec)
		field := object{"name": m[1], "dataType": m[2], "singleValueField": m[3] == "", "notNull": m[6] == "!"}
		if m[4] != "" {
			field["maxLength"], field["maxLengthExceedStrategy"] = json.Number(m[4]), m[5]
		}
		if m[6] == "*" {
			key = append(key, m[1])
		}
		fields = append(fields, field)
	}
	ingestion := object{}
	config := object{"tableName": "t", "tableType": "REALTIME", "ingestionConfig": ingestion}
	if key != nil {
		config["upsertConfig"] = object{"mode": "FULL"}
	}
	parts := map[string]object{"+table": config, "+ingestion": ingestion, "+stream": stream}
	for _, rule := range rules {
		switch name, text, _ := strings.Cut(rule, " = "); {
		case name == "filter":
			ingestion["filterConfig"] = object{"filterFunction": text}
		case name[0] == '+':
			if err := json.Unmarshal([]byte(text), new(parts[name])); err != nil {
				return nil, err
			}
		default:
			transforms = append(transforms, object{"columnName": name, "transformFunction": text})
		}
	}
	ingestion["transformConfigs"] = transforms
	if stream != nil {
		ingestion["streamIngestionConfig"] = object{"streamConfigMaps": []object{stream}}
	}
	var order []string
	for _, field := range fields {
		order = append(order, field["name"].(string))
	}
	s := object{"schemaName": "t", "enableColumnBasedNullHandling": true, "dimensionFieldSpecs": fields, "primaryKeyColumns": key, "columnOrder": order}
	return schema.Define(string(must(json.Marshal(s))), string(must(json.Marshal(config))))
}

// A rig is a table with its feed.
type rig struct {
	*Feed
	t      testing.TB
	disk   *vfs.Mem
	def    *schema.Definition
	limits Limits
}

func newRig(t testing.TB, def *schema.Definition, limits Limits) *rig {
	r := &rig{t: t, disk: vfs.NewMem(), def: def, limits: limits}
	r.open()
	t.Cleanup(r.close)
	return r
}

func (r *rig) open() {
	r.Feed = must(Start(must(table.Open(r.disk, "t", r.def, quiet)), Options{Limits: r.limits, AddColumns: r.addColumns}, quiet))
}

// addColumns declines names with a space, as a server does those that no column can have.
func (r *rig) addColumns(_ context.Context, fields []infer.Field) error {
	wider := *r.def
	wider.Columns = slices.Clone(wider.Columns)
	for _, f := range fields {
		if !strings.Contains(f.Name, " ") {
			wider.Columns = append(wider.Columns, schema.Column{Name: f.Name, Type: f.Type, Nullable: true, Default: vector.NullValue(f.Type)})
		}
	}
	r.def = &wider
	return r.table.Redefine(r.def)
}

func (r *rig) close() {
	if r.Feed != nil {
		r.Close()
		if err := r.table.Close(); err != nil {
			r.t.Error(err)
		}
		r.Feed = nil
	}
}

func (r *rig) await(limit time.Duration) error {
	ctx, cancel := context.WithTimeout(r.t.Context(), limit)
	defer cancel()
	return r.AwaitSource(ctx)
}

// rows returns the live rows, in the order in which they are stored, once the table has caught up.
func (r *rig) rows() []string {
	r.t.Helper()
	if err := r.await(20 * time.Second); err != nil {
		r.t.Fatal(err)
	}
	return r.visibleRows()
}

func (r *rig) visibleRows() (rows []string) {
	snapshot := must(r.table.Pin())
	defer snapshot.Release()
	for _, segment := range snapshot.Segments {
		for _, block := range segment.Blocks {
			cells := make([][]string, block.Rows())
			for i := range r.def.Columns {
				v := must(must(block.Column(&r.def.Columns[i])).Decode())
				for row := range cells {
					cells[row] = append(cells[row], v.Value(row).String())
				}
			}
			for row := range cells {
				if block.Hidden == nil || !block.Hidden.ContainsInt(row) {
					rows = append(rows, strings.Join(cells[row], " | "))
				}
			}
		}
	}
	return rows
}

func (r *rig) want(rows ...string) {
	r.t.Helper()
	if got := r.rows(); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(rows))) {
		r.t.Fatalf("the table has %d rows, %.300q; want %d, %.300q", len(got), strings.Join(got, ";"), len(rows), strings.Join(rows, ";"))
	}
}

func (r *rig) rejections() []table.Rejection {
	snapshot := must(r.table.Pin())
	defer snapshot.Release()
	return snapshot.Rejections
}

// A broker is a Kafka cluster on loopback.
type broker struct {
	*kfake.Cluster
	t     testing.TB
	topic string
}

func newBroker(t testing.TB, options ...kfake.Opt) *broker {
	b := &broker{kfake.MustCluster(append([]kfake.Opt{kfake.NumBrokers(1)}, options...)...), t, "events"}
	t.Cleanup(b.Close)
	return b
}

func (b *broker) create(partitions int32) *broker {
	if err := b.CreateTopic(b.topic, partitions, map[string]string{"max.message.bytes": "33554432"}); err != nil {
		b.t.Fatal(err)
	}
	return b
}

func (b *broker) settings(more object) object {
	s := object{
		"streamType": "kafka", "stream.kafka.topic.name": b.topic, "stream.kafka.broker.list": b.ListenAddrs()[0],
		"stream.kafka.consumer.prop.auto.offset.reset": "smallest",
	}
	maps.Copy(s, more)
	return s
}

func (b *broker) client(options ...kgo.Opt) *kgo.Client {
	return must(kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(b.ListenAddrs()...), kgo.DefaultProduceTopic(b.topic),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchMaxBytes(32 << 20), kgo.ProducerLinger(0),
	}, options...)...))
}

func (b *broker) produce(records []*kgo.Record, options ...kgo.Opt) {
	b.t.Helper()
	client := b.client(options...)
	defer client.Close()
	if err := client.ProduceSync(b.t.Context(), records...).FirstErr(); err != nil {
		b.t.Fatal(err)
	}
}
