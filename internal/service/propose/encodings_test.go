package propose

import (
	"testing"

	"github.com/gamay-db/gamay/internal/ingest"
)

func TestLikelyTypes(t *testing.T) {
	for row, want := range map[string]string{
		`{"x":"B88="}`: "decimal(SCALE)", `{"total":"AIAA"}`: "decimal(SCALE)", `{"x":{"scale":2,"value":"B88="}}`: "decimal(0)",
		`{"x":1700000000000}`: "timestamp(ms)", `{"x":1700000000000000}`: "timestamp(us)", `{"x":1700000000000000000}`: "timestamp(ns)",
		`{"birth_date":19782}`: "date", `{"x":19782}`: "", `{"status":"PAID"}`: "", `{"x":"19.99"}`: "BIG_DECIMAL", `{"x":{"scale":2}}`: "",
		`{"x":"2024-02-29T08:30:00.25Z"}`: "TIMESTAMP", `{"x":"01234"}`: "", `{"x":null}`: "",
	} {
		if got := likelyType(SurveyOf([]ingest.Record{{Value: []byte(row)}}).fields[0]); got != want {
			t.Errorf("%s: got %q, want %q", row, got, want)
		}
	}
}
