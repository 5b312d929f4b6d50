package web

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/gamay-db/gamay/internal/vfs"
)

func TestNothingButWaitForSourceWaitsForASilentKafka(t *testing.T) {
	shop, s := newShop(t), start(t, vfs.NewMem(), Limits{})
	shop.write(1, "c", "NEW")
	s.want("POST /schemas", ordersSchema, 200, "")
	s.want("POST /tables", shop.table(""), 200, "")
	s.wantRows("SELECT status FROM orders", `[["NEW"]]`)
	shop.cluster.Control(func(kmsg.Request) (kmsg.Response, error, bool) {
		shop.cluster.KeepControl()
		return nil, nil, true
	})
	// Each takes a moment, where Kafka is given five seconds to answer.
	promptly := func(what string, do func()) {
		began := time.Now()
		if do(); time.Since(began) > 4*time.Second {
			t.Errorf("%s took %v", what, time.Since(began))
		}
	}
	for _, step := range [][3]string{
		{"POST /query/sql", `{"sql":"SELECT status FROM orders","queryOptions":"waitForSource=true;timeoutMs=100"}`, `"errorCode":250`},
		{"POST /query/sql", `{"sql":"SELECT status FROM orders"}`, `[["NEW"]]`},
		{"POST /ingest/orders", `{"id":2}`, `"accepted":1`},
		{"POST /tables/orders/pauseConsumption", "", `"pauseFlag":true`},
		{"POST /tables/orders/resumeConsumption", "", `"pauseFlag":false`},
		{"PUT /tables/orders", shop.table(`,"realtime.segment.flush.threshold.rows":"10"`), "updated"},
		{"GET /tables/orders/status", "", "cannot reach Kafka"},
		{"POST /tables/orders/rebuild?force=true", "", ""},
		{"DELETE /tables/orders", "", "deleted"},
		{"POST /tables", shop.table(""), "added"},
	} {
		promptly(step[0], func() { s.want(step[0], step[1], 200, step[2]) })
	}
	promptly("shutting down", s.stop)
}
