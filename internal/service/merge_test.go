package service

import (
	"encoding/json"
	"reflect"
	"testing"
	"time"

	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/table"
)

// eachField visits the numbers and flags of a struct, and of the structs in it.
func eachField(v reflect.Value, visit func(name string, field reflect.Value)) {
	for about, field := range v.Fields() {
		if field.Kind() == reflect.Struct {
			eachField(field, visit)
		} else if field.CanInt() || field.Kind() == reflect.Bool {
			visit(about.Name, field)
		}
	}
}

func TestMergeStatusLeavesOutNoFigure(t *testing.T) {
	shards := make([]Status, 3)
	for i := range shards {
		eachField(reflect.ValueOf(&shards[i]).Elem(), func(_ string, field reflect.Value) {
			if field.CanInt() {
				field.SetInt(int64(i + 1))
			} else {
				field.SetBool(i == 1)
			}
		})
		shards[i].Partitions = []ingest.PartitionStatus{{Partition: int32(i)}, {Partition: int32(i + 3)}}
		shards[i].Warnings = []string{"of all"}
	}
	shards[2].Problem, shards[1].Warning = "Kafka is away", "a key is in two partitions"
	whole := MergeStatus(shards)
	eachField(reflect.ValueOf(whole), func(name string, field reflect.Value) {
		if field.CanInt() && field.Int() != 6 || !field.CanInt() && !field.Bool() {
			t.Errorf("%s is %v", name, field)
		}
	})
	if whole.Problem != "shard 2: Kafka is away" || whole.Warning != shards[1].Warning || len(whole.Warnings) != 1 ||
		len(whole.Partitions) != 6 || whole.Partitions[1].Partition != 1 {
		t.Errorf("got %+v", whole)
	}
	var sent Status
	if text, err := json.Marshal(whole); err != nil || json.Unmarshal(text, &sent) != nil || !reflect.DeepEqual(sent, whole) {
		t.Errorf("%+v arrives as %+v", whole, sent)
	}
}

func TestMergingTheContentsOfShards(t *testing.T) {
	indexes := MergeIndexes([][]Index{{{Column: "a", Bytes: 1, Indexed: 1}}, {{Column: "b", Pending: 1}, {Column: "a", Bytes: 2, Scanned: 3}}})
	if want := []Index{{Column: "a", Bytes: 3, Indexed: 1, Scanned: 3}, {Column: "b", Pending: 1}}; !reflect.DeepEqual(indexes, want) {
		t.Errorf("got %+v, want %+v", indexes, want)
	}
	at := func(second int64) table.Rejection { return table.Rejection{At: time.Unix(second, 0)} }
	rejections := MergeRejections([]Rejections{{5, []table.Rejection{at(1), at(3)}}, {1, []table.Rejection{at(2)}}})
	if want := (Rejections{6, []table.Rejection{at(1), at(2), at(3)}}); !reflect.DeepEqual(rejections, want) {
		t.Errorf("got %+v, want %+v", rejections, want)
	}
	searched, cut, found := History{Complete: true}, History{}, History{Versions: make([]Version, 2), Complete: true}
	if got := MergeHistories([]History{searched, found, cut}); len(got.Versions) != 2 || !got.Complete {
		t.Errorf("the shard with the key gave %+v", got)
	}
	if MergeHistories([]History{cut, searched}).Complete || !MergeHistories([]History{searched, searched}).Complete {
		t.Error("a key is known to be absent exactly when every shard was searched to its end")
	}
}
