package state

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

func at(pushes int64, stream ...int64) Offsets {
	o := Offsets{Stream: map[int32]int64{}, Pushes: pushes}
	for partition, offset := range stream {
		o.Stream[int32(partition)] = offset
	}
	return o
}

func TestNextOrder(t *testing.T) {
	g := &Generation{
		Shards: make([]Placement, 2), Starts: map[string]Starts{"topic": {-1: 3, 2: 100}},
		Steps: []Step{{Number: 3, At: &Offsets{}}, {Number: 4, At: new(at(2, 10, 20)), Paused: true}, {Number: 5, At: new(at(3, 11, 20))}, {Number: 6}},
	}
	for name, c := range map[string]struct {
		shard   int
		done    uint64
		cursors Offsets
		want    Order
	}{
		"short of the step":               {0, 3, at(2, 9), Approach},
		"short in the pushes":             {0, 3, at(1, 10), Approach},
		"at the step":                     {0, 3, at(2, 10), Perform},
		"the second shard has no pushes":  {1, 3, at(0, 0, 20), Perform},
		"past the step":                   {1, 3, at(0, 0, 21), Restore},
		"past in one and short in others": {0, 3, at(3, 9), Restore},
		"at a start agreed later":         {0, 3, at(2, 10, 0, 100), Perform},
		"past such a start":               {0, 3, at(2, 10, 0, 101), Restore},
		"paused, so only pushes count":    {0, 4, at(3, 10), Perform},
		"before an unfixed step":          {0, 5, at(9, 99), Hold},
		"after the last step":             {0, 6, at(9, 99), Consume},
		"at a trimmed step":               {0, 2, at(0), Restore},
		"at a step that etcd has lost":    {0, 7, at(0), Restore},
	} {
		if got, _ := g.Next(c.shard, c.done, c.cursors); got != c.want {
			t.Errorf("%s: got order %d, want %d", name, got, c.want)
		}
	}
}

func TestStepsStoreEachTextOnce(t *testing.T) {
	step := func(schema, config string) Step { return Step{Schema: []byte(schema), Config: []byte(config)} }
	g := &Generation{Steps: []Step{step(`"s1"`, `"c1"`), step(`"s1"`, `"c2"`), step(`"s2"`, `"c2"`), step(`"s2"`, `"c2"`)}}
	text, err := json.Marshal(g.Packed())
	if err != nil || strings.Count(string(text), `"s2"`) != 1 || strings.Count(string(text), `"c2"`) != 1 {
		t.Fatalf("%s, %v", text, err)
	}
	var read Generation
	if err := json.Unmarshal(text, &read); err != nil {
		t.Fatal(err)
	}
	if read.Unpack(); !reflect.DeepEqual(read.Steps, g.Steps) {
		t.Errorf("got %+v", read.Steps)
	}
}
