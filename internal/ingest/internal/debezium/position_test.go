package debezium

import (
	"testing"

	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/upsert"
)

func positionOf(t *testing.T, message string) upsert.Position {
	r := NewLayout(jsonpath.NewTrie()).NewReader(0)
	if err := r.Read([]byte(message)); err != nil {
		t.Fatal(err)
	}
	return r.Position()
}

func TestPositionsRiseWithTheLog(t *testing.T) {
	for _, log := range [][]string{
		{
			`"snapshot":"last","sequence":"[null,\"900\"]"`, `"snapshot":"false","sequence":"[null,\"800\"]"`, `"sequence":"[\"850\",\"1000\"]","lsn":1000`,
			`"sequence":"[\"1010\", \"950\"]","lsn":950`, `"snapshot":"incremental","sequence":"[\"1010\",\"1020\"]","lsn":null`,
			`"sequence":"[\"18446744073709551615\",null]"`,
		},
		{`"snapshot":true,"lsn":99`, `"snapshot":false,"sequence":null,"lsn":9`, `"lsn":10`},
		{
			`"snapshot":"true","file":"db2-bin.000003","pos":900,"row":0`, `"file":"db2-bin.000003","pos":900,"row":0`, `"file":"db2-bin.000003","pos":900,"row":1`,
			`"file":"db2-bin.999999","pos":4,"row":0`, `"file":"db2-bin.999999","pos":5000000000`, `"file":"db2-bin.1000000","pos":4,"row":0`,
		},
		{
			`"commit_lsn":"00000027:00000758:0009","change_lsn":null`, `"commit_lsn":"00000027:00000758:0009","change_lsn":"00000027:00000750:00ff","event_serial_no":2`,
			`"commit_lsn":"00000027:00000758:0009","change_lsn":"00000027:00000758:0003","event_serial_no":1`,
			`"commit_lsn":"00000027:00000758:0009","change_lsn":"00000027:00000758:0003","event_serial_no":2`,
			`"commit_lsn":"00000027:00000758:000a","change_lsn":"00000020:00000001:0001"`, `"commit_lsn":"00000028:00000001:0001","change_lsn":"00000028:00000001:0001"`,
		},
		{`"scn":"90","commit_scn":null`, `"scn":"95","commit_scn":"100"`, `"scn":"96","commit_scn":"100"`, `"scn":"91","commit_scn":"101"`},
	} {
		var last upsert.Position
		for _, source := range log {
			p := positionOf(t, `{"op":"c","after":{},"source":{`+source+`}}`)
			if !p.Known || p.Compare(last) <= 0 {
				t.Errorf("%s: %+v does not follow %+v", source, p, last)
			}
			last = p
		}
	}
}

// Positions are stored, so these numbers must never change.
func TestPositionsKeepTheirPacking(t *testing.T) {
	for message, want := range map[string]upsert.Position{
		`{"op":"c","after":{},"source":{"sequence":"[\"7\",\"8\"]"}}`: {Phase: 1, High: 7, Low: 8, Known: true},
		`{"__op":"c","__lsn":8}`:                                     {Phase: 1, Low: 8, Known: true},
		`{"__op":"c","__source_file":"b.02","__source_pos":3}`:       {Phase: 1, High: 2, Low: 3 << 24, Known: true},
		`{"op":"r","after":{},"source":{"file":"","pos":0,"row":0}}`: {},
		`{"op":"c","after":{},"source":{"sequence":"[null,null]"}}`:  {},
	} {
		if got := positionOf(t, message); got != want {
			t.Errorf("%s: got %+v, want %+v", message, got, want)
		}
	}
}
